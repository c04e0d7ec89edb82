package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/source"
)

// observation is what one pass has read from the cache.
type observation struct {
	release.Observation
	// unreadable is why status.ledger cannot be opened.
	unreadable error
	proposals  []v1alpha1.Work
	// domains has no Own if the Release's namespace belongs to no Domain.
	domains release.Domains
	parties release.PartyView
	// inputs changes whenever the spec does, or anything that it refers to.
	inputs string
	// sources holds the versions of the spec's sources, which are among those inputs.
	sources []v1alpha1.ObservedSource
	// missingSource is set if the cache lacks one of the spec's sources.
	missingSource bool
	gathered      gathered
	// cycle is set if the Release depends on itself, or follows itself.
	cycle error
}

func (obs *observation) workName() string {
	return v1alpha1.WorkName(obs.Release.Namespace, obs.Release.Name)
}

func (obs *observation) hasProposal(payload string) bool {
	return slices.ContainsFunc(obs.proposals, func(w v1alpha1.Work) bool { return w.Spec.Payload == payload })
}

// proposalFor returns the Work that makes an ask, or nil.
func (obs *observation) proposalFor(ask release.Ask) *v1alpha1.Work {
	for i := range obs.proposals {
		if w := &obs.proposals[i]; isProposalFor(w, ask) {
			return w
		}
	}
	return nil
}

// observe returns no observation if there is nothing to do.
func (r *Reconciler) observe(ctx context.Context, key types.NamespacedName) (*observation, *memory, error) {
	obs := &observation{Observation: release.Observation{Epoch: r.Epoch, Release: &v1alpha1.Release{}}}
	err := r.Store.Cache.Get(ctx, key, obs.Release)
	if apierrors.IsNotFound(err) {
		r.memories.forget(key)
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	mem := r.memories.of(obs.Release, r.Rules)
	if slices.Contains(mem.outdated, obs.Release.ResourceVersion) {
		// This hub's own write is on its way to the cache, and will wake the Release.
		return nil, nil, nil
	}
	mem.outdated = nil
	mem.lost.undo(mem.delivered)
	obs.unreadable = mem.open(obs.Release.Status.Ledger)
	obs.Measured = mem.measurements.results()

	obs.Fleet, err = r.Fleet.Fleet(ctx)
	if err != nil {
		return nil, nil, err
	}
	err = errors.Join(obs.readWorks(ctx, r.Store.Cache), obs.readInputs(ctx, r.Store.Cache, mem.state), r.observeSources(ctx, obs))
	if err != nil {
		return nil, nil, err
	}
	return obs, mem, nil
}

// readWorks reads the Release's Works, proposals and Approvals.
func (obs *observation) readWorks(ctx context.Context, cache client.Reader) error {
	var works, proposals v1alpha1.WorkList
	var approvals v1alpha1.ApprovalList
	own := client.MatchingFields{store.ByWorkName: obs.workName()}
	if err := errors.Join(
		cache.List(ctx, &works, own, client.UnsafeDisableDeepCopy),
		cache.List(ctx, &proposals, client.MatchingFields{store.ByProposal: obs.workName()}),
		cache.List(ctx, &approvals, own),
	); err != nil {
		return err
	}
	obs.Works = make(map[string]*v1alpha1.Work, len(works.Items))
	for i := range works.Items {
		if member := store.MemberOf(&works.Items[i]); member != "" {
			obs.Works[member] = &works.Items[i]
		}
	}
	obs.proposals = proposals.Items
	obs.Approvals = approvals.Items
	return nil
}

// readInputs reads what the spec refers to: its Domains and Templates, and the versions of its sources.
func (obs *observation) readInputs(ctx context.Context, cache client.Reader, state release.State) error {
	r := obs.Release
	inputs := fmt.Append(nil, r.Generation)
	var failed error
	read := func(key client.ObjectKey, into client.Object) (found bool) {
		err := cache.Get(ctx, key, into)
		failed = errors.Join(failed, client.IgnoreNotFound(err))
		inputs = fmt.Appendf(inputs, " %s/%d", into.GetUID(), into.GetGeneration())
		return err == nil
	}

	if own := new(v1alpha1.Domain); read(client.ObjectKey{Name: r.Namespace}, own) {
		obs.domains.Own = own
	}
	obs.domains.Others = map[string]*v1alpha1.Domain{}
	for _, name := range state.PartyDomains(r) {
		if domain := new(v1alpha1.Domain); read(client.ObjectKey{Name: name}, domain) {
			obs.domains.Others[name] = domain
		}
	}
	obs.parties = release.PartyView{Templates: map[string]*v1alpha1.Template{}, Fleet: obs.Fleet.Members}
	for _, name := range r.TemplateNames() {
		if template := new(v1alpha1.Template); read(client.ObjectKey{Namespace: r.Namespace, Name: name}, template) {
			obs.parties.Templates[name] = template
		}
	}
	for _, from := range r.Spec.Manifests.From {
		if source.IsGathered(from) {
			continue
		}
		kind, name := source.Ref(from)
		metadata := store.Metadata(kind)
		if !read(client.ObjectKey{Namespace: r.Namespace, Name: name}, metadata) {
			obs.missingSource = true
		}
		// Secrets and ConfigMaps have no generation.
		inputs = fmt.Appendf(inputs, "/%s", metadata.ResourceVersion)
		obs.sources = append(obs.sources,
			v1alpha1.ObservedSource{Kind: kind, Name: name, ResourceVersion: metadata.ResourceVersion})
	}
	if obs.domains.Own != nil {
		// Accept refuses the parties that have no place to run.
		around, _ := obs.domains.Surroundings(r, obs.Fleet.Members)
		obs.parties.Members = around.Members
		inputs = fmt.Append(inputs, around.Members)
	}
	obs.inputs = string(inputs)
	return failed
}
