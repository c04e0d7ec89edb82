package render

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

const (
	maxReplicas = 100000
	// unpatched stands in for a count while patches run, since a revision holds none.
	unpatched int64 = math.MinInt32
)

// Count is a workload's replicas or, under an autoscaler, its lower and upper bounds.
type Count struct {
	Replicas int32 `json:"replicas"`
	// MaxReplicas is 0 without an autoscaler.
	MaxReplicas int32 `json:"maxReplicas,omitempty"`
}

// CountPatch is how a variant changes one workload's count. The zero value changes no replicas.
type CountPatch struct {
	patched    Count
	isPatched  bool
	autoscaled bool
}

// CountPatch returns what the variant's overrides do to a workload's count.
func (r *Rendered) CountPatch(ref payload.Ref) CountPatch {
	patched, ok := r.Counts[ref]
	w := r.Payload.Workload(ref)
	return CountPatch{patched: patched, isPatched: ok, autoscaled: w != nil && w.Autoscaler != nil}
}

// Apply returns a component's count in the variant: what the overrides set, and the component's own for the rest.
func (p CountPatch) Apply(own Count) Count {
	switch {
	case p.autoscaled:
		low := cmp.Or(p.patched.Replicas, own.Replicas)
		return Count{Replicas: low, MaxReplicas: max(low, cmp.Or(p.patched.MaxReplicas, own.MaxReplicas))}
	case p.isPatched:
		return p.patched
	}
	return Count{Replicas: own.Replicas}
}

// takeCount removes a count from an object's spec and returns it, if it is set.
func takeCount(o *unstructured.Unstructured, name string, least int64, errs *object.Errors) (int32, bool) {
	v := object.Value(o.Object, "spec", name)
	delete(object.Map(o.Object, "spec"), name)
	n, isInt := v.(int64)
	if v == nil || n == unpatched {
		return 0, false
	}
	if !isInt || n < least || n > maxReplicas {
		errs.AddObject(object.CanonicalID(o), "spec.%s must be a whole number from %d to %d", name, least, maxReplicas)
		return int32(least), true
	}
	return int32(n), true
}

// takeDeclaredCounts moves the counts out of the manifests, so that scaling makes no new revision.
func (r *Revision) takeDeclaredCounts(errs *object.Errors) map[payload.Ref]Count {
	scalers := r.autoscalers(r.Objects, new(object.Errors)) // Rendering reports these.
	counts := map[payload.Ref]Count{}
	for _, o := range r.Objects {
		if !payload.IsWorkload(o) {
			continue
		}
		ref, count := payload.RefOf(o), Count{Replicas: 1}
		if scalable(ref.Kind) {
			if n, ok := takeCount(o, "replicas", 0, errs); ok {
				count.Replicas = n
			}
		}
		if scaler := scalers[ref]; scaler != nil {
			count = r.takeDeclaredBounds(scaler, errs)
		}
		counts[ref] = count
	}
	return counts
}

// takePatchedCount moves what patches made of a workload's count out of it and its autoscaler, which may be nil.
func (r *Revision) takePatchedCount(o, scaler *unstructured.Unstructured, errs *object.Errors) (Count, bool) {
	n, patched := takeCount(o, "replicas", 0, errs)
	switch {
	case patched && !scalable(o.GetKind()):
		errs.AddObject(object.CanonicalID(o), "spec.replicas: a %s has no replicas", o.GetKind())
	case patched && scaler != nil:
		low, high := payload.BoundFields(scaler)
		errs.AddObject(object.CanonicalID(o),
			"spec.replicas belongs to %s: patch its %s and %s", object.CanonicalID(scaler), low, high)
	}
	if scaler == nil {
		return Count{Replicas: n}, patched
	}
	bounds := r.takePatchedBounds(scaler, errs)
	return bounds, bounds != Count{}
}

// markCounts gives patches a count to replace in each workload and in each workload's autoscaler.
func (r *Revision) markCounts(objects []*unstructured.Unstructured) {
	for _, o := range objects {
		if payload.IsWorkload(o) && scalable(o.GetKind()) {
			object.EnsureMap(o.Object, "spec")["replicas"] = unpatched
		}
	}
	for _, scaler := range r.autoscalers(objects, new(object.Errors)) {
		low, high := payload.BoundFields(scaler)
		if !scalesToZero(scaler) {
			object.EnsureMap(scaler.Object, "spec")[low] = unpatched
		}
		object.EnsureMap(scaler.Object, "spec")[high] = unpatched
	}
}

// DeclaredCount is the count that a workload's manifest or its autoscaler has.
type DeclaredCount struct {
	Ref   payload.Ref `json:"ref"`
	Count `json:",inline"`
}

func sortedCounts(counts map[payload.Ref]Count) []DeclaredCount {
	var sorted []DeclaredCount
	for _, ref := range slices.SortedFunc(maps.Keys(counts), payload.Ref.Compare) {
		if scalable(ref.Kind) {
			sorted = append(sorted, DeclaredCount{ref, counts[ref]})
		}
	}
	return sorted
}

// setCounts is the inverse of takeDeclaredCounts.
func (r *Revision) setCounts(objects []*unstructured.Unstructured, counts []DeclaredCount) {
	if len(counts) == 0 {
		return
	}
	set, scalers := object.NewSet(objects), r.autoscalers(objects, new(object.Errors))
	for _, c := range counts {
		if scaler := scalers[c.Ref]; scaler != nil {
			setBounds(scaler, c.Count)
		} else if o := set[c.Ref.ID()]; o != nil {
			object.EnsureMap(o.Object, "spec")["replicas"] = int64(c.Replicas)
		}
	}
}

func setBounds(scaler *unstructured.Unstructured, count Count) {
	low, high := payload.BoundFields(scaler)
	if !scalesToZero(scaler) {
		object.EnsureMap(scaler.Object, "spec")[low] = int64(count.Replicas)
	}
	object.EnsureMap(scaler.Object, "spec")[high] = int64(count.MaxReplicas)
}

// scalable says whether a kind of workload has spec.replicas.
func scalable(kind string) bool { return kind == payload.Deployment || kind == payload.StatefulSet }
