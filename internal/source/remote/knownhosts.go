package remote

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"slipway.dev/slipway/internal/source"
)

// hostKeys returns the keys that a known_hosts file has for an address. Package knownhosts reads only files on a disk,
// and the hub can write none.
func hostKeys(file []byte, address string) (keys []ssh.PublicKey, err error) {
	host := knownhosts.Normalize(address)
	for {
		marker, hosts, key, _, rest, err := ssh.ParseKnownHosts(file)
		switch {
		case errors.Is(err, io.EOF) && len(keys) == 0:
			return nil, source.Invalidf("known_hosts in its Secret has no key for %s; ssh-keyscan prints them", host)
		case errors.Is(err, io.EOF):
			return keys, nil
		case err != nil:
			return nil, source.Invalidf("known_hosts in its Secret: %v", err)
		case marker != "":
			return nil, source.Invalidf("known_hosts in its Secret has a line with @%s; list plain keys only", marker)
		case slices.ContainsFunc(hosts, func(name string) bool { return name == host || isHashOf(name, host) }):
			keys = append(keys, key)
		}
		file = rest
	}
}

// isHashOf reports whether a name is a host's as `ssh-keyscan -H` writes it: |1|salt|hash.
func isHashOf(name, host string) bool {
	salt, hash, _ := strings.Cut(strings.TrimPrefix(name, "|1|"), "|")
	key, err := base64.StdEncoding.DecodeString(salt)
	mac := hmac.New(sha1.New, key)
	mac.Write([]byte(host))
	return err == nil && hash == base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
