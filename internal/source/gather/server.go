package gather

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/chart"
	"slipway.dev/slipway/internal/source/remote"
	"slipway.dev/slipway/internal/source/tree"
)

// server is one URL as one Release may reach it. Releases share what they get from it only if they have the same
// credentials and the same reach.
type server struct {
	*gathering
	client   remote.Client
	interval time.Duration
}

func (g *gathering) serverAt(ctx context.Context, address string, c v1alpha1.Connection) (server, error) {
	s := server{gathering: g, client: remote.Client{URL: address, PlainHTTP: c.PlainHTTP}, interval: DefaultInterval}
	if c.Interval != nil {
		s.interval = max(c.Interval.Duration, minInterval)
	}
	if g.Domain != nil && release.Confined(g.Domain) {
		s.client.Reach = &remote.Reach{Prefixes: g.Domain.Spec.Sources}
	}
	if c.PlainHTTP && !strings.HasPrefix(address, "oci://") {
		return s, source.Invalidf("plainHTTP is for a registry; another source's URL says http:// itself")
	}
	if c.Secret == nil {
		return s, nil
	}
	secret := &corev1.Secret{}
	if err := g.read(ctx, v1alpha1.SourceSecret, c.Secret.Name, secret); err != nil {
		return s, err
	}
	var err error
	s.client.Credentials, err = remote.CredentialsOf(secret, address)
	return s, err
}

func (s server) key(what string) string { return bundle.Digest(s.client) + " " + what }

// poll asks the server something whose answer may change, at most once in an interval.
func poll[T any](ctx context.Context, s server, m *memo[T], what string, do func(context.Context, T) (T, error)) (T, error) {
	since := s.now().Add(time.Nanosecond - s.interval)
	if s.Since.After(since) {
		since = s.Since
	}
	value, started, err := m.get(ctx, job[T]{key: s.key(what), since: since, slot: s.connection, do: do})
	if next := started.Add(s.interval); !started.IsZero() && (s.next.IsZero() || next.Before(s.next)) {
		s.next = next
	}
	return value, err
}

func (s server) resolveCommit(ctx context.Context, ref string) (remote.Pin, error) {
	if remote.IsCommit(ref) {
		return remote.Pin{Revision: strings.ToLower(ref)}, nil
	}
	refs, err := poll(ctx, s, &s.refs, "refs", func(ctx context.Context, _ remote.Refs) (remote.Refs, error) {
		return s.client.Refs(ctx)
	})
	if err != nil {
		return remote.Pin{}, err
	}
	return refs.Resolve(ref)
}

// resolveTag returns the digest of a tag, or of the highest in a range. A tag writes a version's + as _.
func (s server) resolveTag(ctx context.Context, ref string, isRange bool) (remote.Pin, error) {
	if remote.IsDigest(ref) {
		return remote.Pin{Revision: ref}, nil
	}
	if isRange {
		tags, err := poll(ctx, s, &s.names, "tags", func(ctx context.Context, _ []string) ([]string, error) {
			return s.client.Tags(ctx)
		})
		if err != nil {
			return remote.Pin{}, err
		}
		versions := make([]string, len(tags))
		for i, tag := range tags {
			versions[i] = strings.ReplaceAll(tag, "_", "+")
		}
		if ref, err = remote.Highest(versions, ref); err != nil {
			return remote.Pin{}, err
		}
	}
	digest, err := poll(ctx, s, &s.names, "tag "+ref, func(ctx context.Context, _ []string) ([]string, error) {
		digest, err := s.client.Digest(ctx, strings.ReplaceAll(ref, "+", "_"))
		return []string{digest}, err
	})
	if err != nil {
		return remote.Pin{}, err
	}
	return remote.Pin{Version: ref, Revision: digest[0]}, nil
}

// download returns a commit or an artifact.
func (s server) download(ctx context.Context, revision string) (tree.Download, error) {
	d, _, err := s.downloads.get(ctx, job[tree.Download]{
		key: s.key(revision), slot: s.connection,
		do: func(ctx context.Context, _ tree.Download) (tree.Download, error) {
			if remote.IsCommit(revision) {
				return s.client.Commit(ctx, revision)
			}
			return s.client.Artifact(ctx, revision)
		},
	})
	return d, err
}

func (s server) tree(ctx context.Context, revision string) (tree.Tree, error) {
	return inChild(ctx, s.gathering, &s.trees, s.key(revision), tree.Unpacking(), func() (tree.Download, error) {
		return s.download(ctx, revision)
	})
}

// version is one version of a chart in a repository.
type version struct {
	remote.Pin
	// archive downloads it.
	archive func(context.Context) ([]byte, error)
}

// findChart returns the highest version of a chart in a range. The server's URL is the repository's.
func (s server) findChart(ctx context.Context, name, wanted string) (version, error) {
	if strings.HasPrefix(s.client.URL, "oci://") {
		s.client.URL = strings.TrimSuffix(s.client.URL, "/") + "/" + name
		return s.findInRegistry(ctx, wanted)
	}
	address := strings.TrimSuffix(s.client.URL, "/") + "/index.yaml"
	file, err := poll(ctx, s, &s.files, address, func(ctx context.Context, last remote.File) (remote.File, error) {
		return s.client.Get(ctx, address, last)
	})
	if err != nil {
		return version{}, fmt.Errorf("index.yaml: %w", err)
	}
	index, err := inChild(ctx, s.gathering, &s.indexes, file.Digest, chart.Indexing(), func() ([]byte, error) {
		return file.Data, nil
	})
	if err != nil {
		return version{}, err
	}
	listings := slices.DeleteFunc(slices.Clone(index[name]), func(l chart.Listing) bool { return len(l.URLs) == 0 })
	if len(listings) == 0 {
		return version{}, source.Invalidf("the repository has no chart %s", name)
	}
	versions := make([]string, len(listings))
	for i, listing := range listings {
		versions[i] = listing.Version
	}
	highest, err := remote.Highest(versions, wanted)
	if err != nil {
		return version{}, err
	}
	return s.listed(ctx, address, listings[slices.Index(versions, highest)])
}

// listed returns a version that the index at an address has.
func (s server) listed(ctx context.Context, index string, listing chart.Listing) (version, error) {
	base, errBase := url.Parse(index)
	relative, errRelative := url.Parse(listing.URLs[0])
	if errBase != nil || errRelative != nil {
		return version{}, source.Invalidf("index.yaml has no valid URL for version %s", listing.Version)
	}
	address := base.ResolveReference(relative)
	if address.Scheme == "oci" {
		repository, tag, _ := strings.Cut(address.Path, ":")
		return s.elsewhere("oci://"+address.Host+repository).findInRegistry(ctx, tag)
	}
	v := version{Pin: remote.Pin{Version: listing.Version}}
	if listing.Digest != "" {
		v.Revision = "sha256:" + strings.TrimPrefix(listing.Digest, "sha256:")
	}
	v.archive = func(ctx context.Context) ([]byte, error) {
		file, _, err := s.files.get(ctx, job[remote.File]{
			key: s.key(address.String() + " " + v.Revision), slot: s.connection,
			do: func(ctx context.Context, _ remote.File) (remote.File, error) {
				file, err := s.client.Get(ctx, address.String(), remote.File{})
				if err == nil && v.Revision != "" && file.Digest != v.Revision {
					// The archive and the index may be a moment apart while a version is published.
					return remote.File{}, fmt.Errorf("its archive has the digest %s, and index.yaml says %s", file.Digest, v.Revision)
				}
				return file, err
			},
		})
		return file.Data, err
	}
	if v.Revision == "" {
		data, err := v.archive(ctx)
		return version{remote.Pin{Version: v.Version, Revision: remote.DigestOf(data)}, archiveOf(data)}, err
	}
	return v, nil
}

func archiveOf(data []byte) func(context.Context) ([]byte, error) {
	return func(context.Context) ([]byte, error) { return data, nil }
}

func (s server) findInRegistry(ctx context.Context, wanted string) (version, error) {
	pin, err := s.resolveTag(ctx, wanted, !remote.IsVersion(wanted))
	return version{pin, func(ctx context.Context) ([]byte, error) {
		d, err := s.download(ctx, pin.Revision)
		if i := slices.IndexFunc(d.Layers, func(l tree.Layer) bool { return l.MediaType == remote.ChartLayer }); i >= 0 {
			return d.Layers[i].Data, nil
		} else if err != nil {
			return nil, err
		}
		return nil, source.Invalidf("%s is no Helm chart; an entry `oci` reads other artifacts", pin.Version)
	}}, err
}

// elsewhere returns the server at another URL, as for a dependency. The login goes along only within the same host.
func (s server) elsewhere(address string) server {
	if !remote.SameHost(address, s.client.URL) {
		s.client.Credentials, s.client.PlainHTTP = remote.Credentials{CA: s.client.Credentials.CA}, false
	}
	s.client.URL = address
	return s
}
