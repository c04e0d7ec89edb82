package release

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/access"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/plan"
	"slipway.dev/slipway/internal/render"
)

// Catalog holds one Release's revisions, and renders each of their versions once. It is not safe for concurrent use.
type Catalog struct {
	work      string
	rules     Rules
	revisions map[string]*render.Revision
	versions  map[string]*version
}

// version is what the hub needs of a rendered revision at every pass. The objects themselves are rendered again
// when a payload must be written, which is rare.
type version struct {
	plan.Version
	counts     map[payload.Ref]render.CountPatch
	hasParties bool
	// cronJobs holds those among its objects.
	cronJobs []payload.Ref
	// err is why it cannot be rendered.
	err error
	// access caches checkAccess, by the name of the confined Domain or by "".
	access map[string]error
}

// NewCatalog returns an empty catalog, under this build's rules, for the Release that has this Work name.
func NewCatalog(work string) *Catalog { return BuiltInRules().NewCatalog(work) }

// NewCatalog is the function of that name under these rules.
func (rules Rules) NewCatalog(work string) *Catalog {
	return &Catalog{work: work, rules: rules, revisions: map[string]*render.Revision{}, versions: map[string]*version{}}
}

// Add puts a revision in the catalog.
func (c *Catalog) Add(revision *render.Revision) { c.revisions[revision.ID] = revision }

// Has reports whether a revision is in the catalog.
func (c *Catalog) Has(revision string) bool { return c.revisions[revision] != nil }

// Revision returns nil for a revision that is not in the catalog.
func (c *Catalog) Revision(id string) *render.Revision { return c.revisions[id] }

// Retain drops all other revisions.
func (c *Catalog) Retain(revisions []string) {
	maps.DeleteFunc(c.revisions, func(id string, _ *render.Revision) bool { return !slices.Contains(revisions, id) })
	maps.DeleteFunc(c.versions, func(id string, _ *version) bool { return !c.Has(ledger.RevisionOf(id)) })
}

// VersionFor returns the ID of the version of a revision that a member's labels select, with what it hosts.
func (c *Catalog) VersionFor(revision string, m *Member, hosting render.Hosting) string {
	return revision + "." + c.revisions[revision].Variant(render.Member{Name: m.Name, Labels: m.Labels, Hosting: hosting})
}

// Render returns a version's objects, under the rules that its revision was made with.
func (c *Catalog) Render(id string) (*render.Rendered, error) {
	revisionID, variant, _ := strings.Cut(id, ".")
	revision := c.revisions[revisionID]
	if revision == nil {
		return nil, fmt.Errorf("revision %s is not kept", revisionID)
	}
	renderer, err := c.rules.of(revision)
	if err != nil {
		return nil, err
	}
	return renderer.Render(revision, variant)
}

// PayloadName returns the name of a version's payload, or "" if it cannot be rendered.
func (c *Catalog) PayloadName(id string) string { return c.version(id).Digest }

// Payload returns the stored form of the payload of that name, compressed.
func (c *Catalog) Payload(name string) ([]byte, error) {
	for id, v := range c.versions {
		if v.Digest != name {
			continue
		}
		rendered, err := c.Render(id)
		if err != nil {
			return nil, err
		}
		return payload.Compressed(c.work, rendered.Payload)
	}
	return nil, fmt.Errorf("no version has the payload %s", name)
}

func (c *Catalog) version(id string) *version {
	if v := c.versions[id]; v != nil {
		return v
	}
	v, err := c.summarize(id)
	if err != nil {
		v = &version{err: err}
	}
	// The failure of a missing revision ends when that is added.
	if c.Has(ledger.RevisionOf(id)) {
		c.versions[id] = v
	}
	return v
}

func (c *Catalog) summarize(id string) (*version, error) {
	rendered, err := c.Render(id)
	if err != nil {
		return nil, err
	}
	digest, err := payload.Name(c.work, rendered.Payload)
	if err != nil {
		return nil, err
	}
	v := &version{
		Version: plan.Version{
			Digest: digest, Workloads: map[string]ledger.WorkloadVersion{},
			Hooks: map[string]plan.Hook{}, Early: map[string]bool{}, NoSurge: map[string]bool{},
			Disruptions: divisibleBudgets(rendered.Payload),
		},
		counts: map[payload.Ref]render.CountPatch{},
		access: map[string]error{},
	}
	for domain := range rendered.Payload.All() {
		v.hasParties = v.hasParties || domain != ""
	}
	for _, o := range rendered.Payload.Objects {
		if object.KindOf(o.Manifest) == object.KindCronJob {
			v.cronJobs = append(v.cronJobs, payload.RefOf(o.Manifest))
		}
	}
	for _, w := range rendered.Payload.Workloads {
		v.counts[w.Ref] = rendered.CountPatch(w.Ref)
		if w.Ref.Kind == payload.Deployment && payload.MaxSurge(w.Manifest, 1) == 0 {
			v.NoSurge[w.Ref.String()] = true
		}
		v.add(w.Ref, rendered.Hooks[w.Ref], ledger.WorkloadVersion{
			Version:    id,
			Hash:       w.Hash,
			InPlace:    w.InPlace,
			External:   w.External,
			SideBySide: w.Ref.Kind == payload.Deployment && !w.SingleWriter,
		})
	}
	return v, nil
}

// add files a workload as a hook or as a component. Only a Job finishes, so only a Job can be a hook. Any other that
// asks to come first may be what the hooks need, such as their database, and must not wait for them.
func (v *version) add(ref payload.Ref, hook render.Hook, definition ledger.WorkloadVersion) {
	if hook == (render.Hook{}) || ref.Kind != payload.Job {
		v.Workloads[ref.String()] = definition
		if hook.Install == render.StageBefore || hook.Upgrade == render.StageBefore {
			v.Early[ref.String()] = true
		}
		return
	}
	stages := map[render.Stage]plan.Stage{
		render.StageBefore:    plan.StageBefore,
		render.StageAlongside: plan.StageAlongside,
		render.StageAfter:     plan.StageAfter,
	}
	v.Hooks[ref.String()] = plan.Hook{
		Definition: definition, Install: stages[hook.Install], Upgrade: stages[hook.Upgrade], Weight: hook.Weight,
	}
}

// checkAccess returns how a version, with its patches applied, reaches beyond what its Domains may do. The version
// must have rendered.
func (c *Catalog) checkAccess(id string, initiator *v1alpha1.Domain) error {
	v, confinedTo := c.version(id), ""
	if Confined(initiator) {
		confinedTo = initiator.Name
	} else if !v.hasParties {
		return nil
	}
	if err, checked := v.access[confinedTo]; checked {
		return err
	}
	rendered, err := c.Render(id)
	if err == nil {
		err = access.Check(rendered.Payload, confinedTo)
	}
	v.access[confinedTo] = err
	return err
}
