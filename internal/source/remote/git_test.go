package remote

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"slipway.dev/slipway/internal/source/sourcetest"
	"slipway.dev/slipway/internal/source/tree"
)

func clientsOf(g *sourcetest.Git) map[string]Client {
	secure, ca := g.ServeTLS()
	s := g.ServeSSH()
	return map[string]Client{
		"http":  {URL: g.Address + "/"},
		"https": {URL: secure + "/app", Credentials: Credentials{CA: ca}},
		"ssh":   {URL: s.Address, Credentials: Credentials{Identity: s.Identity, KnownHosts: s.KnownHosts}},
	}
}

// versionAt returns the file "version" of a commit.
func versionAt(ctx context.Context, c Client, commit string) (string, error) {
	d, err := c.Commit(ctx, commit)
	if err != nil {
		return "", err
	}
	files, err := tree.Unpack(d)
	return string(files.Files["version"]), err
}

func TestGitRefs(t *testing.T) {
	g := sourcetest.NewGit(t)
	commits := map[string]string{}
	commit := func(version string) { commits[version] = g.Commit(sourcetest.Files{"version": version}) }
	commit("light")
	g.Run("tag", "v1.0.0")
	commit("annotated")
	g.Run("tag", "--annotate", "--message=release", "v1.1.0")
	commit("branch")
	g.Run("branch", "team/next")
	commit("tip")

	for name, c := range clientsOf(g) {
		refs, err := c.Refs(t.Context())
		outcome{}.check(t, err)
		for _, tt := range []struct {
			ref, version, content string
			err                   outcome
		}{
			{ref: "", version: "main", content: "tip"},
			{ref: "team/next", version: "team/next", content: "branch"},
			{ref: "refs/tags/v1.0.0", version: "v1.0.0", content: "light"},
			{ref: "v1.1.0", version: "v1.1.0", content: "annotated"},
			{ref: "1.x", version: "v1.1.0", content: "annotated"},
			{ref: "2.x", err: invalid("no version 2.x; the highest are v1.1.0, v1.0.0")},
			{ref: "mian", err: invalid(`no branch or tag "mian"`)},
		} {
			t.Run(name+"/"+tt.ref, func(t *testing.T) {
				pin, err := refs.Resolve(tt.ref)
				tt.err.check(t, err)
				if want := (Pin{tt.version, commits[tt.content]}); pin != want {
					t.Fatalf("got %v, want %v", pin, want)
				}
				if err != nil {
					return
				}
				if got, err := versionAt(t.Context(), c, pin.Revision); got != tt.content || err != nil {
					t.Errorf("got %q, %v; want %q", got, err, tt.content)
				}
			})
		}
	}
}

func TestGitCommitThatIsNoTip(t *testing.T) {
	g := sourcetest.NewGit(t)
	old := g.Commit(sourcetest.Files{"version": "old"})
	tip := g.Commit(sourcetest.Files{"version": "tip"})
	clients := clientsOf(g)
	for _, allowed := range []string{"false", "true"} {
		g.Run("config", "uploadpack.allowReachableSHA1InWant", allowed)
		for name, c := range clients {
			t.Run(name+"/any commit may be asked for: "+allowed, func(t *testing.T) {
				if got, err := versionAt(t.Context(), c, old); got != "old" || err != nil {
					t.Errorf("got %q, %v", got, err)
				}
				_, err := versionAt(t.Context(), c, strings.Repeat("1", 40))
				if err == nil || !strings.Contains(err.Error(), "has no commit 111") {
					t.Errorf("a missing commit: got %v", err)
				}
				d, err := c.Commit(t.Context(), tip)
				outcome{}.check(t, err)
				if _, err := tree.Unpack(tree.Download{Pack: d.Pack, Commit: old}); err == nil {
					t.Error("the tip came with its history")
				}
			})
		}
	}
}

func TestGitWithNothingToGive(t *testing.T) {
	g := sourcetest.NewGit(t)
	clients := clientsOf(g)
	for name, c := range clients {
		t.Run("empty/"+name, func(t *testing.T) {
			_, err := c.Refs(t.Context())
			invalid("the repository is empty").check(t, err)
		})
	}
	t.Run("no default branch", func(t *testing.T) {
		g.Commit(nil)
		g.Run("symbolic-ref", "HEAD", "refs/heads/gone")
		refs, err := clients["http"].Refs(t.Context())
		outcome{}.check(t, err)
		_, err = refs.Resolve("")
		invalid("no default branch").check(t, err)
	})
	for _, page := range []string{"<html>s3cret</html>", "0010s3cret page\n", ""} {
		t.Run("a page/"+page, func(t *testing.T) {
			g.Fail(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })
			_, err := clients["http"].Refs(t.Context())
			temporary("does not answer as a Git server does").check(t, err)
		})
	}
}

func TestSSH(t *testing.T) {
	g := sourcetest.NewGit(t)
	g.Commit(nil)
	s := g.ServeSSH()
	otherIdentity, other := sourcetest.NewSSHKey(t)
	otherHost := []byte(knownhosts.Line([]string{"git.example"}, other.PublicKey()) + "\n")
	name, hostKey, _ := bytes.Cut(s.KnownHosts, []byte(" "))
	key, errKey := ssh.ParseRawPrivateKey(s.Identity)
	locked, errLock := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(password))
	outcome{}.check(t, errors.Join(errKey, errLock))

	for name, tt := range map[string]struct {
		change func(*Client)
		want   outcome
	}{
		"no user": {func(c *Client) { c.URL = strings.Replace(c.URL, "git@", "", 1) }, outcome{}},
		"hashed host among others": {func(c *Client) {
			c.Credentials.KnownHosts = []byte("# comment\r\n" + string(otherHost) + knownhosts.HashHostname(string(name)) + " " + string(hostKey))
		}, outcome{}},
		"passphrase": {func(c *Client) {
			c.Credentials.Identity, c.Credentials.Password = pem.EncodeToMemory(locked), password
		}, outcome{}},
		"no passphrase": {func(c *Client) { c.Credentials.Identity = pem.EncodeToMemory(locked) }, invalid("passphrase protected")},
		"wrong key":     {func(c *Client) { c.Credentials.Identity = otherIdentity }, invalid("refuses the identity, for the user git")},
		"malformed key": {func(c *Client) { c.Credentials.Identity = []byte("s3cret") }, invalid("identity in its Secret")},
		"no hosts":      {func(c *Client) { c.Credentials.KnownHosts = nil }, invalid("identity and known_hosts")},
		"unknown host":  {func(c *Client) { c.Credentials.KnownHosts = otherHost }, invalid("has no key for [127.0.0.1]:")},
		"changed host key": {func(c *Client) {
			c.Credentials.KnownHosts = []byte(knownhosts.Line([]string{s.Host}, other.PublicKey()))
		}, invalid("is not that in known_hosts")},
		"revoked host key": {func(c *Client) { c.Credentials.KnownHosts = append([]byte("@revoked "), s.KnownHosts...) }, invalid("@revoked")},
		"no repository":    {func(c *Client) { c.URL += "-gone" }, temporary("does not appear to be a git repository")},
		"quote in path":    {func(c *Client) { c.URL += "''" }, temporary("app''' does not appear")},
		"path in a home":   {func(c *Client) { c.URL = "ssh://" + s.Host + "/~/gone" }, temporary("'~/gone' does not appear")},
		"out of reach":     {func(c *Client) { c.Reach = &Reach{Prefixes: []string{g.Address}} }, invalid("not under the spec.sources")},
	} {
		t.Run(name, func(t *testing.T) {
			c := Client{URL: s.Address, Credentials: Credentials{Identity: s.Identity, KnownHosts: s.KnownHosts}}
			tt.change(&c)
			_, err := c.Refs(t.Context())
			tt.want.check(t, err)
		})
	}
}

func TestSSHSilentServer(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	outcome{}.check(t, err)
	defer func() { _ = listener.Close() }()
	identity, key := sourcetest.NewSSHKey(t)
	host := listener.Addr().String()
	c := Client{URL: "ssh://" + host + "/app", Credentials: Credentials{
		Identity: identity, KnownHosts: []byte(knownhosts.Line([]string{host}, key.PublicKey())),
	}}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	began := time.Now()
	if _, err := c.Refs(ctx); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) >= MaxSilence {
		t.Errorf("got %v after %s, want the caller's own error at once", err, time.Since(began))
	}
}
