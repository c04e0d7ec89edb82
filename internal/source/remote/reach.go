package remote

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"slipway.dev/slipway/internal/source"
)

// Reach is the URL prefixes that a confined Domain may fetch from.
type Reach struct{ Prefixes []string }

// address is a URL in the form in which it is compared: by whole segments, with the port filled in.
type address struct {
	scheme, host string
	segments     []string
}

var scpLike = regexp.MustCompile(`^([^@:/]+@[^@:/]+):(.+)$`)

// parse also takes Git's user@host:path.
func parse(text string) (*url.URL, error) {
	if parts := scpLike.FindStringSubmatch(text); parts != nil {
		user, host, _ := strings.Cut(parts[1], "@")
		return &url.URL{Scheme: "ssh", User: url.User(user), Host: host, Path: parts[2]}, nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" {
		return nil, source.Invalidf("it is no URL")
	}
	return u, nil
}

// SameHost reports whether two URLs lead to the same host and port.
func SameHost(a, b string) bool {
	first, errFirst := parse(a)
	second, errSecond := parse(b)
	return errFirst == nil && errSecond == nil && hostOf(first) == hostOf(second)
}

// Redact returns a URL without its login and its query.
func Redact(text string) string {
	u, err := parse(text)
	if err != nil {
		return "a malformed URL"
	}
	return redacted(u)
}

func redacted(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func hostOf(u *url.URL) string {
	ports := map[string]string{"http": "80", "https": "443", "oci": "443", "ssh": "22"}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), ports[u.Scheme]))
}

// addressOf returns false for a path that a server might take to lead elsewhere than it seems to.
func addressOf(u *url.URL) (address, bool) {
	a := address{scheme: u.Scheme, host: hostOf(u)}
	for segment := range strings.SplitSeq(u.Path, "/") {
		if strings.HasPrefix(segment, "..") || strings.ContainsAny(segment, `\%`) {
			return a, false
		}
		if segment != "" && segment != "." {
			a.segments = append(a.segments, strings.TrimSuffix(segment, ".git"))
		}
	}
	return a, true
}

func (a address) covers(other address) bool {
	return a.scheme == other.scheme && a.host == other.host &&
		len(a.segments) <= len(other.segments) && slices.Equal(a.segments, other.segments[:len(a.segments)])
}

func (r *Reach) check(text string) error {
	u, err := parse(text)
	if err != nil {
		return err
	}
	return r.allow(u)
}

// allow refuses a URL that is under no prefix. The receiver may be nil.
func (r *Reach) allow(u *url.URL) error {
	if r == nil {
		return nil
	}
	wanted, plain := addressOf(u)
	for _, text := range r.Prefixes {
		if prefix, err := parse(text); err == nil && plain {
			if allowed, ok := addressOf(prefix); ok && allowed.covers(wanted) {
				return nil
			}
		}
	}
	return source.Invalidf("%s is not under the spec.sources of the Release's Domain", redacted(u))
}

// allowFor is allow for a request that is made for a source. A registry is asked under other paths than its oci:// URL
// has: /v2/ and the repository, and wherever on its own host it hands out tokens and keeps blobs.
func (r *Reach) allowFor(own, u *url.URL) error {
	if own.Scheme != "oci" || registryHost(u.Host) != registryHost(own.Host) {
		return r.allow(u)
	}
	asked := url.URL{Scheme: own.Scheme, Host: own.Host, Path: own.Path}
	repository, found := strings.CutPrefix(path.Clean(u.Path), "/v2/")
	if found && repository != "token" && repository != "auth" {
		asked.Path = "/" + repository
	}
	return r.allow(&asked)
}
