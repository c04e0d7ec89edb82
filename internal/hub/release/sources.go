package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
	"slipway.dev/slipway/internal/source/gather"
)

// Gathering tells of the controller that fetches remote sources and renders charts.
type Gathering interface {
	// Outcome returns how the last try at a Release's request has ended, if there has been one.
	Outcome(of *v1alpha1.Release, request string) (known bool, failure error)
	// Changed delivers a Release whose outcome has changed.
	Changed() <-chan event.GenericEvent
}

// Objects tells of the plain objects on the hub.
type Objects interface {
	// Settling reports whether a Release's objects have a change that these versions of its sources lack.
	Settling(of *v1alpha1.Release, pins []v1alpha1.ObservedSource) bool
	// Changed delivers a Release for which the answer may have changed.
	Changed() <-chan event.GenericEvent
}

// origin is what a status says of the gathered sources that a spec was judged with.
type origin struct {
	pins    []v1alpha1.ObservedSource
	notices []string
}

var errFetching = errors.New("the hub is fetching the sources")

// gathered is where a Release's bundle stands. It is zero if the Release needs none.
type gathered struct {
	store.Sources
	known   bool
	failure error
}

func (g gathered) isCurrent() bool { return g.Latest.Request == g.Request }

// failing says why a source is not followed, while its last content is there. A new term repeats what the last has said,
// until it knows better.
func (g gathered) failing(r *v1alpha1.Release) *v1alpha1.Wait {
	before := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionSourceFailing)
	switch {
	case g.Request == "" || !g.isCurrent():
	case !g.known && before != nil:
		return &v1alpha1.Wait{Reason: before.Reason, Message: before.Message}
	case gather.IsInvalid(g.failure):
		return release.WaitFor(v1alpha1.ReasonInvalid, g.failure)
	case g.failure != nil:
		return release.WaitFor(v1alpha1.ReasonSourceUnavailable, g.failure)
	}
	return nil
}

// observeSources adds what the spec's sources and the other Releases that it names are at.
func (r *Reconciler) observeSources(ctx context.Context, obs *observation) (err error) {
	obs.cycle = release.CheckCycles(obs.Release, func(key types.NamespacedName) *v1alpha1.Release { return r.cached(ctx, key) })
	obs.inputs += fmt.Sprint(" ", obs.cycle)
	if !bundle.Needed(obs.Release) {
		return nil
	}
	g := &obs.gathered
	g.Sources, err = r.Store.Sources(ctx, obs.Release)
	g.known, g.failure = r.Gathering.Outcome(obs.Release, g.Request)
	obs.sources = append(obs.sources, g.Inputs...)
	obs.inputs += fmt.Sprint(" ", g.Request, " ", g.Latest.Blob)
	if !g.isCurrent() {
		obs.inputs += fmt.Sprint(" ", g.failure)
	}
	return err
}

// cached returns another Release, which must not be changed, or nil.
func (r *Reconciler) cached(ctx context.Context, key types.NamespacedName) *v1alpha1.Release {
	other := &v1alpha1.Release{}
	if r.Store.Cache.Get(ctx, key, other, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return other
}

// ledgers returns a function that opens the ledger of another Release, once. It gives nil if there is no such Release.
func (r *Reconciler) ledgers(ctx context.Context) func(v1alpha1.ReleaseReference) *ledger.Ledger {
	opened := map[v1alpha1.ReleaseReference]*ledger.Ledger{}
	return func(name v1alpha1.ReleaseReference) *ledger.Ledger {
		if l, known := opened[name]; known {
			return l
		}
		opened[name] = nil
		if other := r.cached(ctx, types.NamespacedName{Namespace: name.Namespace, Name: name.Name}); other != nil {
			opened[name] = &ledger.Ledger{}
			if state, err := release.Open(other.Status.Ledger); err == nil {
				opened[name] = state.Ledger
			}
		}
		return opened[name]
	}
}

// readContent reads a Release's sources, and returns the versions of those in its bundle. It takes the lane if they are
// large, or costly to patch.
func (r *Reconciler) readContent(
	ctx context.Context, obs *observation, enterLane func() bool,
) (content bundle.Content, from origin, err error) {
	switch g := obs.gathered; {
	case g.isCurrent():
	case g.failure == nil:
		return content, from, unavailableError{errFetching}
	case gather.IsInvalid(g.failure):
		return content, lastOrigin(obs.Release), g.failure
	default:
		return content, from, unavailableError{g.failure}
	}
	b, err := bundle.Load(ctx, r.Store.Live, obs.Release.Namespace, obs.gathered.Latest, func() error {
		if !enterLane() {
			return errLaneTaken
		}
		return nil
	})
	if err != nil {
		return content, from, unavailableError{err}
	}
	admitted := true
	content, err = b.Read(ctx, r.Sources, obs.Release, func() bool {
		admitted = enterLane()
		return admitted
	})
	_, invalid := errors.AsType[*source.InvalidError](err)
	switch objects := manifest.Unstructured(content.Objects); {
	case !admitted, err == nil && render.CostlyPatches(obs.Release.Spec.Overrides, objects) && !enterLane():
		err = unavailableError{errLaneTaken}
	case err != nil && !invalid:
		err = unavailableError{err}
	}
	return content, origin{b.Pins(), content.Notices}, err
}

// lastOrigin keeps in the status what the sources were at, while a spec is refused for one that gives nothing.
func lastOrigin(r *v1alpha1.Release) origin {
	return origin{pins: slices.DeleteFunc(slices.Clone(r.Status.Sources), func(s v1alpha1.ObservedSource) bool { return s.Revision == "" })}
}
