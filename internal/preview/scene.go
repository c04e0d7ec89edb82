package preview

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/internal/source"
)

// Current is a Release as the hub has it. It is zero for one that does not exist yet.
type Current struct {
	Release *v1alpha1.Release
	State   release.State
	// Revisions are those that the state needs.
	Revisions []*render.Revision
	// Stored, if set, finds the other revisions that the hub keeps. See release.Submission.
	Stored func(id string) (*render.Revision, error)
	// Rules are this build's, unless set.
	Rules release.Rules
}

// Spec is a Release as it would be written, with all that it refers to.
type Spec struct {
	Release   *v1alpha1.Release
	Objects   []*unstructured.Unstructured
	Templates map[string]*v1alpha1.Template
	Fetched   render.Fetched
	// Applied is set if all of that is on the hub already, though the hub may not have accepted it.
	Applied bool
}

// scene is a spec that the hub would accept, between the state before and the state after that.
type scene struct {
	fleet   Fleet
	current Current
	spec    Spec

	fleetMembers  []*release.Member
	domains       release.Domains
	catalog       *release.Catalog
	before, after release.State
	payloads      map[string]*payload.Payload
}

func newScene(current Current, r *v1alpha1.Release) *scene {
	rules := current.Rules
	if rules == nil {
		rules = release.BuiltInRules()
	}
	s := &scene{
		current: current, before: current.State, payloads: map[string]*payload.Payload{},
		catalog: rules.NewCatalog(v1alpha1.WorkName(r.Namespace, r.Name)),
	}
	if s.before.Ledger == nil {
		s.before.Ledger = &ledger.Ledger{}
	}
	for _, revision := range current.Revisions {
		s.catalog.Add(revision)
	}
	return s
}

// Accept returns why the hub would refuse a spec, or nil.
func Accept(fleet Fleet, current Current, spec Spec) error {
	_, err := stage(fleet, current, spec)
	return err
}

// stage accepts a spec as the hub does.
func stage(fleet Fleet, current Current, spec Spec) (*scene, error) {
	r := spec.Release
	s := newScene(current, r)
	s.fleet = fleet
	s.spec = spec
	s.fleetMembers = fleet.plannable()
	s.domains = fleet.domains(r.Namespace)
	var err error
	s.after, err = release.Accept(s.before, s.catalog, release.Submission{
		Release:         r,
		Objects:         spec.Objects,
		Fetched:         spec.Fetched,
		Pinned:          spec.Applied && source.Pinned(r),
		Templates:       spec.Templates,
		Domains:         s.domains,
		Members:         s.fleetMembers,
		AssumeProviders: fleet.assumed == r.Namespace,
		Stored:          current.Stored,
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// payload returns a version's objects. The version "" has none.
func (s *scene) payload(version string) (*payload.Payload, error) {
	if version == "" {
		return &payload.Payload{}, nil
	}
	if s.payloads[version] == nil {
		rendered, err := s.catalog.Render(version)
		if err != nil {
			return nil, err
		}
		s.payloads[version] = rendered.Payload
	}
	return s.payloads[version], nil
}
