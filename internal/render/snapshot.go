package render

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/policy"
)

// Surroundings is what a revision depends on outside the Release and its objects.
type Surroundings struct {
	// Templates are by name, and Gateways by Domain.
	Templates map[string]*v1alpha1.Template
	Gateways  map[string]*v1alpha1.DomainGateway
	// Members holds, by component name, the members that each party may be placed in. Without it, they all share one.
	Members map[string][]string
	// Previous is the revision whose allocated ports are kept, if there is one.
	Previous *Revision
	// Stable is the revision that completed last, if there is one. Objects that are written once keep its values.
	Stable *Revision
	// Fetched is what the Release's charts, and a Release that it follows, bring beside objects.
	Fetched Fetched
}

// Snapshot checks a Release with its objects, inline and from, and splits it into what is to run and the policy of
// each workload, sorted by Ref. It changes neither argument. The error is object.Errors.
func Snapshot(release *v1alpha1.Release, objects []*unstructured.Unstructured) (*Revision, []Component, error) {
	return Surroundings{}.Snapshot(release, objects)
}

// Snapshot is the function of that name for a Release that may have parties.
func (around Surroundings) Snapshot(
	release *v1alpha1.Release, objects []*unstructured.Unstructured,
) (*Revision, []Component, error) {
	return around.SnapshotAs(Format, release, objects)
}

// SnapshotAs is Snapshot by the rules of a format, from 1 to Format.
func (around Surroundings) SnapshotAs(
	format int, release *v1alpha1.Release, objects []*unstructured.Unstructured,
) (*Revision, []Component, error) {
	return around.snapshot(format, release, objects, generate.CurrentDefaults())
}

func (around Surroundings) snapshot(
	format int, release *v1alpha1.Release, objects []*unstructured.Unstructured, defaults generate.PodDefaults,
) (*Revision, []Component, error) {
	if errs := around.checkCost(format, release, objects); len(errs) > 0 {
		return nil, nil, errs
	}
	spec := release.Spec.DeepCopy()
	r := &Revision{
		Format:           format,
		Release:          release.Name,
		ReleaseNamespace: cmp.Or(release.Namespace, metav1.NamespaceDefault),
		Overrides:        spec.Overrides,
	}
	r.Namespace = cmp.Or(spec.Namespace, r.ReleaseNamespace)
	if !spec.RestartedAt.IsZero() {
		r.RestartedAt = spec.RestartedAt.UTC().Format(metav1.RFC3339Micro)
	}

	// Every step runs, whatever the ones before it found, so that the user sees all errors at once.
	d := draft{revision: r, spec: spec, generated: map[payload.Ref]generate.Workload{}}
	d.images = slices.Concat(around.Fetched.Images, spec.Images)
	renderings := d.addObjects(objects, around.Fetched)
	d.plain = d.takePlain(around.Fetched.Plain)
	d.checkPlainImages(objects, around.Fetched.Plain)
	d.addComponents()
	d.addParties(around)
	if len(r.Objects) == 0 && len(objects) <= len(r.leftOut) && len(spec.Components) == 0 && !d.plain.used {
		d.errs.AddField("spec", "there is nothing to run: give it manifests, a chart, or a component with an image")
	}
	sortForApplying(r.Objects)
	d.counts = r.takeDeclaredCounts(&d.errs)
	d.addModes(defaults)
	d.addSources(around, renderings)
	components := d.components()
	policy.Validate(release, &d.errs)
	if !d.plain.idle {
		policy.ValidateJobs(release, r.Objects, &d.errs)
		checkTraffic(spec, r.Objects, components, &d.errs)
	}
	if len(d.errs) > 0 {
		return nil, nil, d.errs
	}

	if err := r.compileSelectors(); err != nil {
		return nil, nil, err
	}
	r.takeFirstValues(around.Stable, around.Previous)
	d.keepFirstValues(around, renderings)
	id, err := r.computeID(r.writtenOnce())
	if err != nil {
		return nil, nil, err
	}
	r.ID = id
	return r, components, nil
}

// draft is a revision while Snapshot builds it.
type draft struct {
	revision *Revision
	spec     *v1alpha1.ReleaseSpec
	// entries holds each workload's item of spec.components. A workload that has none gets the zero Entry.
	entries   map[payload.Ref]generate.Entry
	generated map[payload.Ref]generate.Workload
	// counts are those that the manifests declared.
	counts map[payload.Ref]Count
	// images are those of a Release that this one follows, and then its own.
	images []v1alpha1.Image
	// schedules holds the CronJobs that spec.components lists.
	schedules map[payload.Ref]generate.Entry
	plain     plainObjects
	errs      object.Errors
}

// addComponents matches spec.components with the manifests' workloads, and generates the entries that match none.
func (d *draft) addComponents() {
	refs := workloadRefs(d.revision.Objects)
	var unmatched []generate.Entry
	d.entries, unmatched = matchEntries(d.spec.Components, refs, &d.errs)
	unmatched = d.plain.withoutAbsent(d.matchSchedules(unmatched))
	var unlisted []string
	for _, ref := range refs {
		if e, listed := d.entries[ref]; listed {
			generate.RefuseSettings(e, ref, &d.errs)
		} else {
			unlisted = append(unlisted, ref.Name)
		}
	}
	d.add(generate.Components(d.generatorInput(), unmatched, unlisted, &d.errs))
}

func (d *draft) addParties(around Surroundings) {
	outside := generate.Surroundings{Templates: around.Templates, Gateways: around.Gateways, Members: around.Members}
	if around.Previous != nil {
		outside.Previous = around.Previous.Parties
	}
	d.add(generate.Parties(d.generatorInput(), outside, &d.errs))
	slices.SortFunc(d.revision.Parties, func(a, b generate.Party) int { return a.Ref.Compare(b.Ref) })
}

func (d *draft) generatorInput() generate.Input {
	r := d.revision
	return generate.Input{
		Release: r.Release, ReleaseNamespace: r.ReleaseNamespace, Namespace: r.Namespace,
		Spec: d.spec, Objects: r.Objects, ScaleTarget: r.scaleTarget,
	}
}

func (d *draft) add(workloads []generate.Workload) {
	r := d.revision
	for _, w := range workloads {
		d.entries[w.Ref] = w.Entry
		d.generated[w.Ref] = w
		if w.Party == nil {
			replaceImages(w.Objects, d.spec.Images)
		}
		r.Objects = append(r.Objects, w.Objects...)
		if w.Party != nil {
			r.Parties = append(r.Parties, *w.Party)
		}
	}
}

// addModes records what the entries add to the manifests, and the defaults if any component uses them.
func (d *draft) addModes(defaults generate.PodDefaults) {
	r := d.revision
	set := object.NewSet(r.Objects)
	for _, ref := range workloadRefs(r.Objects) {
		e, generated := d.entries[ref], d.generated[ref]
		if scalable(ref.Kind) && slices.Contains(ignoredPointers(set[ref.ID()]), replicasPointer) {
			e.Scaling = cmp.Or(e.Scaling, v1alpha1.ScalingExternal)
		}
		checkEntry(e, ref, d.counts[ref].MaxReplicas > 0, &d.errs)
		modes := Modes{
			Ref: ref, Update: e.Update, Scaling: e.Scaling,
			Defaulted: generated.Defaulted, DeleteClaim: generated.DeleteClaim,
			Container: generated.Container, DeferTools: generated.DeferTools,
		}
		if modes != (Modes{Ref: ref}) {
			r.Modes = append(r.Modes, modes)
		}
		if modes.Defaulted != (generate.Defaulted{}) {
			r.Defaults = defaults
		}
	}
}

// components renders the revision, with and without overrides, and resolves each workload's policy from the results.
func (d *draft) components() []Component {
	r, before := d.revision, len(d.errs)
	objects, _ := r.patched(nil, &d.errs)
	base := r.assemble(objects, &d.errs)
	r.checkOverrides(&d.errs)
	var overridden []*Rendered
	if len(d.errs) == before { // Otherwise each override would report the same problems again.
		overridden = r.tryOverrides(!d.plain.idle, &d.errs)
	}
	var charted []*Rendered
	if len(d.errs) == before {
		charted = r.tryRenderings(&d.errs)
	}

	// A workload that is a single writer in any member must not be split or moved.
	singleWriter := map[payload.Ref]bool{}
	for _, rendered := range slices.Concat([]*Rendered{base}, overridden, charted) {
		if rendered != nil {
			for _, w := range rendered.Payload.Workloads {
				singleWriter[w.Ref] = singleWriter[w.Ref] || w.SingleWriter
			}
		}
	}

	refs := workloadRefs(r.Objects)
	listed := maps.Clone(d.entries)
	maps.Copy(listed, d.schedules)
	names := displayNames(refs, listed)
	var components []Component
	for _, ref := range refs {
		e := d.entries[ref]
		c := resolve(d.spec, e, ref, d.counts[ref], singleWriter[ref])
		if none := (v1alpha1.Budget{}); r.rules().noSurge && e.Budget == none && d.spec.Budget == none {
			c.Budget = policy.Budget(manifestBudget(base.Payload.Workload(ref), c.Replicas), none)
		}
		c.Name = names[ref]
		d.plain.adjust(&c, e, &d.errs)
		components = append(components, c)
		// Later results repeat the counts of the overrides before them, so only the first error is reported.
		for i, rendered := range overridden {
			if rendered != nil && !checkPatchedCount(overridePath(i), c, rendered, &d.errs) {
				break
			}
		}
		checkRenderings(c, e, charted, &d.errs)
	}
	resolveAfter(components, d.entries, d.spec.Components, &d.errs)
	checkCycles(components, d.entries, &d.errs)
	checkHookOrder(components, d.entries, base.Hooks, &d.errs)
	if r.rules().routeLimits && len(d.errs) == before {
		r.checkRoutes(components, &d.errs)
		for _, wave := range policy.Waves(&v1alpha1.Release{Spec: *d.spec}) {
			if len(wave.Steps) > 0 && len(d.errs) == before {
				r.checkRoutes(withSteps(components, wave.Steps), &d.errs)
			}
		}
	}
	return append(d.scheduleComponents(), components...)
}

func workloadRefs(objects []*unstructured.Unstructured) []payload.Ref {
	var refs []payload.Ref
	for _, o := range objects {
		if payload.IsWorkload(o) {
			refs = append(refs, payload.RefOf(o))
		}
	}
	slices.SortFunc(refs, payload.Ref.Compare)
	return refs
}
