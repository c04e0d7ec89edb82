package remote

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/tree"
)

// session is a conversation with git-upload-pack.
type session interface {
	AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error)
	UploadPack(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
	io.Closer
}

// IsCommit reports whether a ref is a commit's full hash.
func IsCommit(ref string) bool { return plumbing.IsHash(ref) }

// Refs is a repository's branches and tags, with their commits.
type Refs struct {
	// Commits is keyed by full name, and Head is the name of the default branch.
	Commits map[string]string
	Head    string
}

// Refs lists a Git repository's branches and tags.
func (c Client) Refs(ctx context.Context) (Refs, error) {
	return withSession(ctx, c, func(_ context.Context, _ session, advertised *packp.AdvRefs) (Refs, error) {
		refs := Refs{Commits: map[string]string{}, Head: plumbing.HEAD.String()}
		for _, hashes := range []map[string]plumbing.Hash{advertised.References, advertised.Peeled} {
			for name, hash := range hashes {
				refs.Commits[name] = hash.String()
			}
		}
		if advertised.Head != nil {
			refs.Commits[plumbing.HEAD.String()] = advertised.Head.String()
		}
		for _, link := range advertised.Capabilities.Get(capability.SymRef) {
			if branch, found := strings.CutPrefix(link, "HEAD:"); found {
				refs.Head = branch
			}
		}
		return refs, nil
	})
}

// Resolve returns the commit of a branch, of a tag, or of the highest tag in a range.
func (refs Refs) Resolve(ref string) (Pin, error) {
	names := []string{ref, "refs/heads/" + ref, "refs/tags/" + ref}
	if ref == "" {
		names = []string{refs.Head}
	}
	for _, name := range names {
		if commit, found := refs.Commits[name]; found {
			return Pin{Version: plumbing.ReferenceName(name).Short(), Revision: commit}, nil
		}
	}
	if ref == "" {
		return Pin{}, source.Invalidf("it has no default branch: give a ref")
	}
	if !IsRange(ref) {
		return Pin{}, source.Invalidf("it has no branch or tag %q; a commit needs its full hash", ref)
	}
	var tags []string
	for name := range refs.Commits {
		if tag, found := strings.CutPrefix(name, "refs/tags/"); found {
			tags = append(tags, tag)
		}
	}
	tag, err := Highest(tags, ref)
	return Pin{Version: tag, Revision: refs.Commits["refs/tags/"+tag]}, err
}

// IsRange reports whether a tag that does not exist is meant as a range. "1.4" is not, though Helm takes it for 1.4.x.
func IsRange(ref string) bool {
	return strings.ContainsAny(ref, "<>=~^*|, ") || strings.HasSuffix(strings.ToLower(ref), ".x")
}

// Commit downloads one commit of a Git repository, without its history if the server allows that.
func (c Client) Commit(ctx context.Context, commit string) (tree.Download, error) {
	return withSession(ctx, c, func(ctx context.Context, s session, advertised *packp.AdvRefs) (tree.Download, error) {
		request := requestFor(plumbing.NewHash(commit), advertised)
		response, err := s.UploadPack(ctx, request)
		if err != nil && strings.Contains(err.Error(), "not our ref") {
			return tree.Download{}, source.Invalidf("it has no commit %s", commit)
		} else if err != nil {
			return tree.Download{}, err
		}
		defer func() { _ = response.Close() }()
		var stream io.Reader = response
		if request.Capabilities.Supports(capability.Sideband64k) {
			stream = sideband.NewDemuxer(sideband.Sideband64k, response)
		} else if request.Capabilities.Supports(capability.Sideband) {
			stream = sideband.NewDemuxer(sideband.Sideband, response)
		}
		pack, err := io.ReadAll(stream)
		return tree.Download{Pack: pack, Commit: commit}, err
	})
}

// requestFor asks for a commit alone. A server that gives out only the tips of its refs is asked for all of them, with
// their history, unless the commit is one.
func requestFor(commit plumbing.Hash, advertised *packp.AdvRefs) *packp.UploadPackRequest {
	offered := advertised.Capabilities
	request := packp.NewUploadPackRequestFromCapabilities(offered)
	tips := slices.Collect(maps.Values(advertised.References))
	for name, peeled := range advertised.Peeled {
		if peeled == commit && !slices.Contains(tips, commit) {
			commit = advertised.References[name]
		}
	}
	isTip := slices.Contains(tips, commit) || (advertised.Head != nil && *advertised.Head == commit)
	if !isTip && !offered.Supports(capability.AllowReachableSHA1InWant) {
		for name, hash := range advertised.References {
			if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
				request.Wants = append(request.Wants, hash)
			}
		}
		return request
	}
	request.Wants = []plumbing.Hash{commit}
	if offered.Supports(capability.Shallow) && request.Capabilities.Set(capability.Shallow) == nil {
		request.Depth = packp.DepthCommits(1)
	}
	return request
}

func withSession[T any](
	ctx context.Context, c Client, do func(context.Context, session, *packp.AdvRefs) (T, error),
) (T, error) {
	return call(ctx, c, func(ctx context.Context, m *meter) (result T, err error) {
		s, err := c.openSession(ctx, m)
		if err != nil {
			return result, err
		}
		defer func() { _ = s.Close() }()
		advertised, err := s.AdvertisedReferencesContext(ctx)
		if err == nil {
			result, err = do(ctx, s, advertised)
		}
		return result, c.gitError(err)
	})
}

func (c Client) openSession(ctx context.Context, m *meter) (session, error) {
	u, err := parse(c.URL)
	if err != nil {
		return nil, err
	}
	if u.Scheme == "ssh" {
		return dialSSH(ctx, u, c.Credentials, m)
	}
	guarded, err := c.transport(m)
	if err != nil {
		return nil, err
	}
	endpoint, err := transport.NewEndpoint(strings.TrimSuffix(c.URL, "/"))
	if err != nil {
		return nil, source.Invalidf("it is no URL")
	}
	return githttp.NewClient(&http.Client{Transport: guarded}).NewUploadPackSession(endpoint, nil)
}

// gitError drops the body of an answer, which go-git quotes.
func (c Client) gitError(err error) error {
	if unexpected, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		err = unexpected.Err
	}
	answer, isAnswer := errors.AsType[*githttp.Err](err)
	_, malformed := errors.AsType[*packp.ErrUnexpectedData](err)
	switch {
	case errors.Is(err, transport.ErrAuthenticationRequired):
		return statusError(http.StatusUnauthorized, c.Credentials)
	case errors.Is(err, transport.ErrAuthorizationFailed):
		return statusError(http.StatusForbidden, c.Credentials)
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return statusError(http.StatusNotFound, c.Credentials)
	case errors.Is(err, transport.ErrEmptyRemoteRepository):
		return source.Invalidf("the repository is empty")
	case isAnswer:
		return statusError(answer.StatusCode(), c.Credentials)
	case malformed, errors.Is(err, pktline.ErrInvalidPktLen), errors.Is(err, packp.ErrEmptyInput):
		return errors.New("the server does not answer as a Git server does")
	}
	return err
}
