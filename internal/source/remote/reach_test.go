package remote

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"slipway.dev/slipway/internal/source/sourcetest"
)

func TestReach(t *testing.T) {
	const team = "https://git.example/team"
	for _, tt := range []struct {
		prefix, url string
		want        bool
	}{
		{team, team, true},
		{team + "/", team + "/app", true},
		{team, "https://GIT.example:443/team/app", true},
		{team + "/app", team + "/app.git/info/refs", true},
		{"ssh://git.example/team", "git@git.example:team/app.git", true},
		{"git@git.example:team", "git@git.example:team/app.git", true},
		{team, team + "-b/app", false},
		{team, "https://git.example", false},
		{team, "http://git.example/team", false},
		{team, "https://git.example:8443/team", false},
		{"https://git.example", "https://git.example.other.example/team", false},
		{"https://git.example", "https://git.example@other.example/team", false},
		{team, team + "/../other", false},
		{team, team + "/%2e%2e/other", false},
		{team, team + "/%252e%252e/other", false},
		{team, team + "/..;/other", false},
		{team, team + `/a\..\..\b`, false},
		{team + "/../team", team + "/app", false},
		{"https://git.example/100%25/app", team, false},
		{"", team, false},
	} {
		if err := (&Reach{Prefixes: []string{tt.prefix}}).check(tt.url); (err == nil) != tt.want {
			t.Errorf("%s under %s: got %v, want allowed: %t", tt.url, tt.prefix, err, tt.want)
		}
	}
}

func TestReachInARegistry(t *testing.T) {
	own := &url.URL{Scheme: "oci", Host: "registry.example", Path: "/team/app"}
	reach := &Reach{Prefixes: []string{"oci://registry.example/team", "https://blobs.example"}}
	for address, want := range map[string]bool{
		"https://registry.example/v2/":                          true,
		"https://registry.example/v2/team/app/manifests/1":      true,
		"https://registry.example/v2/token":                     true,
		"https://registry.example/service/token":                true,
		"https://blobs.example/1":                               true,
		"https://registry.example/v2/other/manifests/1":         false,
		"https://registry.example//v2/other/manifests/1":        false,
		"https://registry.example/a/%2e%2e/v2/other/manifests/": false,
		"https://registry.example:8443/v2/team/app/manifests/1": false,
		"https://login.example/token":                           false,
	} {
		u, err := url.Parse(address)
		outcome{}.check(t, err)
		if err := reach.allowFor(own, u); (err == nil) != want {
			t.Errorf("%s: got %v, want allowed: %t", address, err, want)
		}
	}
}

func TestRedirectToAnotherHost(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		var requests, logins atomic.Int32
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			logins.Add(int32(len(r.Header.Values("Authorization"))))
			p.Config.Handler.ServeHTTP(w, r)
		}))
		defer other.Close()
		own := sourcetest.NewCharts(t)
		own.Fail(func(w http.ResponseWriter, r *http.Request) {
			if _, given, _ := r.BasicAuth(); given != password {
				w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusTemporaryRedirect)
		})
		for name, tt := range map[string]struct {
			reach *Reach
			want  outcome
		}{
			"not confined": {nil, outcome{}},
			"both allowed": {&Reach{Prefixes: []string{p.at(own.URL), other.URL}}, outcome{}},
			"one allowed":  {&Reach{Prefixes: []string{p.at(own.URL)}}, invalid(other.URL)},
			"none allowed": {&Reach{}, invalid(p.at(own.URL) + " is not under the spec.sources")},
		} {
			t.Run(name, func(t *testing.T) {
				requests.Store(0)
				tt.want.check(t, p.fetch(t.Context(), Client{URL: p.at(own.URL), Credentials: login, Reach: tt.reach}))
				if (requests.Load() > 0) != (tt.want == outcome{}) || logins.Load() > 0 {
					t.Errorf("the other host got %d requests, and %d logins", requests.Load(), logins.Load())
				}
			})
		}
	})
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"https://ci:s3cret@git.example/app?token=s3cret": "https://git.example/app",
		"git@git.example:team/app.git":                   "ssh://git.example/team/app.git",
		"ci:s3cret@git.example/app":                      "a malformed URL",
	} {
		if got := Redact(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestSameHost(t *testing.T) {
	for other, want := range map[string]bool{
		"oci://A.example/b": true, "https://a.example:443": true, "http://a.example": false, "https://b.example": false, "a.example": false,
	} {
		if got := SameHost("https://a.example/a", other); got != want {
			t.Errorf("%s: got %t", other, got)
		}
	}
}
