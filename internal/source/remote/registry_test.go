package remote

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/internal/source/sourcetest"
	"slipway.dev/slipway/internal/source/tree"
)

func TestRegistry(t *testing.T) {
	r := sourcetest.NewRegistry(t)
	files := sourcetest.Files{"a.yaml": "first"}
	first, second := r.Push("team/app", "1.0.0", files), r.Push("team/app", "latest", sourcetest.Files{"a.yaml": "second"})
	r.RequireLogin("ci", password)
	c := Client{URL: r.Address + "/team/app/", Credentials: login, Reach: &Reach{Prefixes: []string{r.Address + "/team/app"}}}

	tags, err := c.Tags(t.Context())
	outcome{}.check(t, err)
	if diff := cmp.Diff([]string{"1.0.0", "latest"}, tags); diff != "" {
		t.Error(diff)
	}
	for _, tt := range []struct {
		tag, want string
		err       outcome
	}{
		{tag: "1.0.0", want: first},
		{tag: "latest", want: second},
		{tag: "2.0.0", err: invalid("it has no tag 2.0.0")},
		{tag: "a b", err: invalid("is no tag")},
		{tag: "1/other", err: invalid("is no tag")},
	} {
		t.Run(tt.tag, func(t *testing.T) {
			got, err := c.Digest(t.Context(), tt.tag)
			tt.err.check(t, err)
			if got != tt.want {
				t.Errorf("got %s, want %s", got, tt.want)
			}
		})
	}
	d, err := c.Artifact(t.Context(), first)
	outcome{}.check(t, err)
	want := []tree.Layer{{MediaType: "application/vnd.cncf.flux.content.v1.tar+gzip", Data: files.Archive(t)}}
	if diff := cmp.Diff(want, d.Layers); diff != "" {
		t.Error(diff)
	}
	_, err = c.Artifact(t.Context(), DigestOf(nil))
	invalid("does not have it").check(t, err)
}

func TestArtifactLayers(t *testing.T) {
	layer := func(mediaType, data string) string {
		return fmt.Sprintf(`{"mediaType": %q, "size": %d, "digest": %q, "annotations": {%q: "a.yaml"}}`,
			mediaType, len(data), DigestOf([]byte(data)), annotationTitle)
	}
	for name, tt := range map[string]struct {
		layers string
		want   []tree.Layer
		err    outcome
	}{
		"provenance is left out": {
			layers: layer(ChartLayer, "blob") + "," + layer(provenanceLayer, "signed"),
			want:   []tree.Layer{{MediaType: ChartLayer, Title: "a.yaml", Data: []byte("blob")}},
		},
		"altered": {layers: layer(ChartLayer, "true"), err: temporary("checksum")},
		"none":    {err: invalid("no artifact with layers")},
	} {
		t.Run(name, func(t *testing.T) {
			r, manifest := sourcetest.NewRegistry(t), `{"schemaVersion": 2, "layers": [`+tt.layers+`]}`
			r.Fail(func(w http.ResponseWriter, r *http.Request) {
				body := manifest
				if strings.Contains(r.URL.Path, "/blobs/") {
					body = "blob"
				}
				_, _ = io.WriteString(w, body)
			})
			d, err := Client{URL: r.Address + "/app"}.Artifact(t.Context(), DigestOf([]byte(manifest)))
			tt.err.check(t, err)
			if diff := cmp.Diff(tt.want, d.Layers); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRegistryThatHandsOutTokens(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, given, _ := r.BasicAuth(); {
		case r.URL.Path == "/token" && given == password:
			_, _ = io.WriteString(w, `{"token": "s3cret-token"}`)
		case r.URL.Path == "/token" && given == "unreadable":
			_, _ = io.WriteString(w, `{"other": "s3cret-token"}`)
		case r.Header.Get("Authorization") != "Bearer s3cret-token":
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Query().Has("last"):
			_, _ = io.WriteString(w, `{"tags": ["2"]}`)
		default:
			w.Header().Set("Link", `</v2/app/tags/list?last=1>; rel="next"`)
			_, _ = io.WriteString(w, `{"tags": ["1"]}`)
		}
	}))
	defer s.Close()
	address := "oci://" + s.Listener.Addr().String() + "/app"
	for name, tt := range map[string]struct {
		credentials Credentials
		want        outcome
	}{
		"login":          {login, outcome{}},
		"token":          {Credentials{BearerToken: "s3cret-token"}, outcome{}},
		"wrong password": {Credentials{Username: "ci", Password: "s3cret-old"}, invalid("refuses the credentials")},
		"no token given": {Credentials{Username: "ci", Password: "unreadable"}, temporary("no token")},
	} {
		t.Run(name, func(t *testing.T) {
			tags, err := Client{URL: address, Credentials: tt.credentials, Reach: &Reach{Prefixes: []string{address}}}.Tags(t.Context())
			tt.want.check(t, err)
			if err == nil && strings.Join(tags, " ") != "1 2" {
				t.Errorf("got %q, want both pages", tags)
			}
		})
	}
}

func TestRegistryWithoutTLS(t *testing.T) {
	r := sourcetest.NewRegistry(t)
	for plain, want := range map[bool]outcome{true: {}, false: temporary("needs plainHTTP: true")} {
		conn, err := net.Dial("tcp", r.Listener.Addr().String())
		outcome{}.check(t, err)
		c := Client{URL: "oci://registry.example/app", PlainHTTP: plain}
		want.check(t, getOver(t.Context(), c, &meter{}, conn, "http://registry.example/v2/"))
		_ = conn.Close()
	}
}
