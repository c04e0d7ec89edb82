package preview

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/diff"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// ActionKeep is an object that leaves the Release and stays in the member: it asks to, or holds data.
const ActionKeep diff.Action = "Keep"

// Change is a difference in one object.
type Change struct {
	diff.Change `json:",inline"`
	// Members are those that have this exact difference. The Release's own settings have none.
	Members []string `json:"members,omitempty"`
}

// contents determines which objects a member has. It is comparable, so that members that are alike share one diff.
type contents struct {
	version string
	// earlier is a version that a rollout under way has not pruned yet.
	earlier string
	// workloads is a space-separated list.
	workloads string
	// omitted lists the same way the CronJobs that other members schedule.
	omitted string
}

func contentsOf(m *ledger.MemberState, version, earlier string) contents {
	c := contents{version: version, earlier: earlier, omitted: strings.Join(m.Omit, " ")}
	for _, w := range m.Workloads {
		if w.Placed || len(w.Cells) > 0 {
			c.workloads += w.Workload + " "
		}
	}
	return c
}

// changes compares what Slipway last sent each member with what it would send. end is the ledger once that is done.
func (s *scene) changes(end *ledger.Ledger) ([]Change, error) {
	type move struct{ from, to contents }
	moves := map[string]move{}
	for _, m := range s.before.Ledger.Members {
		moves[m.Member] = move{from: contentsOf(m, m.Version, m.Stable)}
	}
	for _, m := range end.Members {
		moves[m.Member] = move{moves[m.Member].from, contentsOf(m, m.Target, "")}
	}
	var alike memberSets[move]
	for _, name := range slices.Sorted(maps.Keys(moves)) {
		alike.add(moves[name], name)
	}
	var found memberSets[diff.Change]
	for _, m := range alike.keys {
		changes, err := s.compare(m.from, m.to)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			found.add(change, alike.of(m)...)
		}
	}
	slices.SortStableFunc(found.keys, func(a, b diff.Change) int {
		return cmp.Compare(a.Object.String(), b.Object.String())
	})
	changes, err := s.settingChanges()
	for _, change := range found.keys {
		changes = append(changes, Change{change, found.of(change)})
	}
	return changes, err
}

func (s *scene) compare(from, to contents) ([]diff.Change, error) {
	kept := map[object.ID]bool{}
	before, errBefore := s.objects(from.version, from, kept)
	after, errAfter := s.objects(to.version, to, kept)
	earlier, errEarlier := s.objects(from.earlier, from, kept)
	if err := cmp.Or(errBefore, errAfter, errEarlier); err != nil {
		return nil, err
	}
	// An object that is in both old versions is compared as it is in the newer one.
	changes, err := diff.Objects(s.hide(append(earlier, before...)), s.hide(after))
	hider, shown := s.hider(), map[object.ID]bool{}
	for id := range kept {
		shown[hideID(id, hider)] = true
	}
	for i, change := range changes {
		if change.Action == diff.Delete && shown[change.Object] {
			changes[i].Action, changes[i].Diff = ActionKeep, ""
		}
	}
	return changes, err
}

// objects returns a version's objects as the user wrote them, and adds to kept those that are never deleted.
func (s *scene) objects(version string, has contents, kept map[object.ID]bool) ([]*unstructured.Unstructured, error) {
	p, err := s.payload(version)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, o := range p.Objects {
		if object.KindOf(o.Manifest) == object.KindCronJob &&
			slices.Contains(strings.Fields(has.omitted), payload.RefOf(o.Manifest).String()) {
			continue
		}
		objects = append(objects, o.Manifest)
		if o.Keep || object.IsKept(o.Manifest) {
			kept[object.IDOf(o.Manifest)] = true
		}
	}
	placed := map[string]bool{}
	for workload := range strings.FieldsSeq(has.workloads) {
		placed[workload] = true
	}
	for _, w := range p.Workloads {
		if !placed[w.Ref.String()] {
			continue
		}
		if object.IsKept(w.Manifest) {
			kept[object.IDOf(w.Manifest)] = true
		}
		// Show what the user wrote: their own pod template, and no hash-named copies of config.
		w.Template, _, _ = unstructured.NestedMap(w.Manifest.Object, "spec", "template")
		w.Copies = nil
		for _, o := range (&payload.Payload{Workloads: []payload.Workload{w}}).All() {
			objects = append(objects, o)
		}
	}
	return objects, nil
}

// settingChanges compares the parts of the Release that show in no member's objects.
func (s *scene) settingChanges() ([]Change, error) {
	changes := []Change{}
	if s.current.Release == nil {
		return changes, nil
	}
	before, errBefore := settings(s.current.Release)
	after, errAfter := settings(s.spec.Release)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	found, err := diff.Objects([]*unstructured.Unstructured{before}, []*unstructured.Unstructured{after})
	for _, change := range found {
		changes = append(changes, Change{Change: change})
	}
	return changes, err
}

func settings(r *v1alpha1.Release) (*unstructured.Unstructured, error) {
	spec := r.Spec
	// Manifests and patches may hold a Secret's values.
	spec.Manifests = v1alpha1.Manifests{}
	spec.Overrides = nil
	spec.Defaults = v1alpha1.PodSettings{}
	spec.Components = nil
	for _, c := range r.Spec.Components {
		spec.Components = append(spec.Components, v1alpha1.Component{
			Name: c.Name, Replicas: c.Replicas, Placement: c.Placement, Budget: c.Budget, Rollout: c.Rollout,
			After: c.After, Update: c.Update, Scaling: c.Scaling, Paused: c.Paused,
		})
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	o := &unstructured.Unstructured{Object: map[string]any{"spec": content}}
	o.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Release"))
	o.SetNamespace(r.Namespace)
	o.SetName(r.Name)
	return o, err
}

// memberSets groups members by a key, and keeps the keys in the order in which they were first added.
type memberSets[K comparable] struct {
	keys    []K
	members map[K][]string
}

func (m *memberSets[K]) add(key K, members ...string) {
	if m.members == nil {
		m.members = map[K][]string{}
	}
	if _, known := m.members[key]; !known {
		m.keys = append(m.keys, key)
	}
	m.members[key] = append(m.members[key], members...)
}

func (m *memberSets[K]) of(key K) []string {
	return slices.Compact(slices.SortedFunc(slices.Values(m.members[key]), cmp.Compare))
}
