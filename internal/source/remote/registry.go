package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/tree"
)

// Media types of Helm's layers.
const (
	ChartLayer      = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	provenanceLayer = "application/vnd.cncf.helm.chart.provenance.v1.prov"
)

const (
	annotationTitle = "org.opencontainers.image.title"
	// maxTags ends a listing whose pages go on for ever.
	maxTags = 100_000
)

// IsDigest reports whether a ref is a digest.
func IsDigest(ref string) bool {
	_, err := v1.NewHash(ref)
	return err == nil
}

// Tags lists the tags of a repository in a registry.
func (c Client) Tags(ctx context.Context) ([]string, error) {
	return withRegistry(ctx, c, func(ctx context.Context, puller *remote.Puller, repository name.Repository) ([]string, error) {
		pages, err := puller.Lister(ctx, repository)
		var tags []string
		for err == nil && pages.HasNext() {
			var page *remote.Tags
			if page, err = pages.Next(ctx); err == nil {
				tags = append(tags, page.Tags...)
			}
			if len(tags) > maxTags {
				return nil, source.Invalidf("it has more than the limit of %d tags; name one", maxTags)
			}
		}
		return tags, err
	})
}

// Digest returns the digest that a tag has now.
func (c Client) Digest(ctx context.Context, tag string) (string, error) {
	return withRegistry(ctx, c, func(ctx context.Context, puller *remote.Puller, repository name.Repository) (string, error) {
		if parsed, err := name.NewTag("repository:" + tag); err != nil || parsed.TagStr() != tag {
			return "", source.Invalidf("%q is no tag, digest or range of versions", tag)
		}
		descriptor, err := puller.Head(ctx, repository.Tag(tag))
		if answer, ok := errors.AsType[*transport.Error](err); ok && answer.StatusCode == http.StatusNotFound {
			return "", source.Invalidf("it has no tag %s", tag)
		} else if err != nil {
			return "", err
		}
		return descriptor.Digest.String(), nil
	})
}

// Artifact downloads the layers of a manifest. The library checks each against its digest.
func (c Client) Artifact(ctx context.Context, digest string) (tree.Download, error) {
	return withRegistry(ctx, c, func(ctx context.Context, puller *remote.Puller, repository name.Repository) (d tree.Download, err error) {
		descriptor, err := puller.Get(ctx, repository.Digest(digest))
		if err != nil {
			return d, err
		}
		manifest, err := v1.ParseManifest(bytes.NewReader(descriptor.Manifest))
		if err != nil || len(manifest.Layers) == 0 {
			return d, source.Invalidf("%s is no artifact with layers; an index of images is none", digest)
		}
		for _, layer := range manifest.Layers {
			if layer.MediaType == provenanceLayer {
				continue
			}
			data, err := readLayer(ctx, puller, repository.Digest(layer.Digest.String()))
			if err != nil {
				return d, err
			}
			d.Layers = append(d.Layers, tree.Layer{MediaType: string(layer.MediaType), Title: layer.Annotations[annotationTitle], Data: data})
		}
		return d, nil
	})
}

func readLayer(ctx context.Context, puller *remote.Puller, digest name.Digest) ([]byte, error) {
	layer, err := puller.Layer(ctx, digest)
	if err != nil {
		return nil, err
	}
	r, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	return io.ReadAll(r)
}

func withRegistry[T any](
	ctx context.Context, c Client, do func(context.Context, *remote.Puller, name.Repository) (T, error),
) (T, error) {
	return call(ctx, c, func(ctx context.Context, m *meter) (result T, err error) {
		host, path, _ := strings.Cut(strings.TrimPrefix(c.URL, "oci://"), "/")
		var options []name.Option
		if c.PlainHTTP {
			options = append(options, name.Insecure)
		}
		registry, err := name.NewRegistry(host, options...)
		if err == nil {
			_, err = name.NewRepository(host + "/" + path)
		}
		if err != nil {
			return result, source.Invalidf("%v", err)
		}
		guarded, err := c.transport(m)
		if err != nil {
			return result, err
		}
		login := authn.Anonymous
		if given := c.Credentials; given.Password+given.BearerToken != "" {
			login = authn.FromConfig(authn.AuthConfig{Username: given.Username, Password: given.Password, RegistryToken: given.BearerToken})
		}
		// The next poll is the retry.
		puller, err := remote.NewPuller(remote.WithTransport(guarded), remote.WithAuth(login),
			remote.WithRetryBackoff(remote.Backoff{Steps: 1}), remote.WithRetryPredicate(func(error) bool { return false }),
			remote.WithRetryStatusCodes(0))
		if err != nil {
			return result, err
		}
		result, err = do(ctx, puller, registry.Repo(path))
		return result, c.registryError(err)
	})
}

// registryError drops the body of an answer, which the library quotes.
func (c Client) registryError(err error) error {
	answer, isAnswer := errors.AsType[*transport.Error](err)
	switch {
	case err == nil:
		return nil
	case isAnswer:
		return statusError(answer.StatusCode, c.Credentials)
	case strings.Contains(err.Error(), "no token in bearer response"):
		return errors.New("the registry's token service gives no token")
	case errors.Is(err, http.ErrSchemeMismatch):
		// If the library has gone on without TLS, the cause is last in its text, after that request's URL.
		if _, second, tried := strings.Cut(err.Error(), http.ErrSchemeMismatch.Error()+"; "); tried {
			_, cause, _ := strings.Cut(second, `": `)
			return errors.New(cmp.Or(cause, second))
		}
		return errNoTLS
	}
	return err
}
