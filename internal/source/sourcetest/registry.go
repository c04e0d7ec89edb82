package sourcetest

import (
	"io"
	"log"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Registry is an OCI registry.
type Registry struct {
	*Server
	// Address is oci:// and its host.
	Address string
}

// NewRegistry serves an empty one.
func NewRegistry(t testing.TB) *Registry {
	s := serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	return &Registry{Server: s, Address: strings.Replace(s.URL, "http://", "oci://", 1)}
}

// Push stores some files as an artifact, as Flux does, and returns its digest.
func (r *Registry) Push(repository, tag string, files Files) string {
	r.t.Helper()
	return r.push(repository, tag, "application/vnd.cncf.flux.config.v1+json", "application/vnd.cncf.flux.content.v1.tar+gzip",
		files.Archive(r.t))
}

// PushChart stores a version of a chart under charts/, as Helm does, and returns its digest.
func (r *Registry) PushChart(chart, version string, files Files, more ...string) string {
	r.t.Helper()
	return r.push("charts/"+chart, strings.ReplaceAll(version, "+", "_"), "application/vnd.cncf.helm.config.v1+json",
		"application/vnd.cncf.helm.chart.content.v1.tar+gzip", Chart(chart, version, files, more...).Under(chart).Archive(r.t))
}

func (r *Registry) push(repository, tag string, config, layer types.MediaType, data []byte) string {
	r.t.Helper()
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), config)
	artifact, err := mutate.AppendLayers(base, static.NewLayer(data, layer))
	r.must(err)
	reference, err := name.NewTag(r.Listener.Addr().String() + "/" + repository + ":" + tag)
	r.must(err)
	r.mu.Lock()
	login := &authn.Basic{Username: r.user, Password: r.password}
	r.mu.Unlock()
	r.must(remote.Write(reference, artifact, remote.WithAuth(login)))
	digest, err := artifact.Digest()
	r.must(err)
	return digest.String()
}
