package work

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/workload"
)

// wanted is an object to apply that is no workload.
type wanted struct {
	item      apply.Item
	manifest  *unstructured.Unstructured
	consumers []payload.Ref
	reload    bool
	// config is set for a Secret whose data the agent renders.
	config *payload.Config
	// steeredBy lists the workloads whose routing it is part of, and pinned is set if that gives it its selector.
	steeredBy []string
	pinned    bool
	// handled is set once the object has had its turn in this pass.
	handled bool
}

func want(manifest *unstructured.Unstructured) wanted {
	return wanted{item: apply.ItemOf(manifest), manifest: manifest}
}

func (o wanted) isService() bool {
	return o.item.APIVersion == "v1" && o.item.Kind == object.KindService
}

func itemsOf(objects []wanted) []apply.Item {
	items := make([]apply.Item, len(objects))
	for i, o := range objects {
		items[i] = o.item
	}
	return items
}

// omits reports whether an object is a CronJob that another member schedules.
func omits(order *v1alpha1.WorkSpec, item apply.Item) bool {
	return len(order.Omit) > 0 && kindOf(item) == object.KindCronJob &&
		slices.Contains(order.Omit, payload.Ref{Kind: item.Kind, Namespace: item.Namespace, Name: item.Name}.String())
}

// wantedObjects returns the objects of the order's payload, and the config and autoscalers that its workloads need.
func wantedObjects(order workload.Order, from *payload.Payload) []wanted {
	var objects []wanted
	for _, given := range from.Objects {
		o := want(given.Manifest)
		if omits(order.WorkSpec, o.item) {
			continue
		}
		o.consumers, o.reload, o.item.Keep = given.Consumers, given.Reload, given.Keep || object.IsKept(given.Manifest)
		objects = append(objects, o)
	}
	copied := map[object.ID]bool{}
	byHash := func(a, b *payload.Workload) int { return cmp.Compare(a.Hash, b.Hash) }
	for _, c := range order.Workloads {
		for _, version := range slices.SortedFunc(slices.Values(c.Versions), byHash) {
			if version.Config != nil {
				objects = append(objects, renderedSecret(version))
			}
			for _, manifest := range version.Copies {
				if o := want(manifest); !copied[o.item.ID()] {
					copied[o.item.ID()] = true
					o.item.Copy = true
					objects = append(objects, o)
				}
			}
		}
		if low, high, scaled := c.Autoscaler(); scaled {
			o := want(c.Target.ForPart(c.Part).BoundedAutoscaler(low, high, c.Hold != ""))
			o.item.Scales = c.Workload
			objects = append(objects, o)
		}
	}
	return objects
}

// applyObjects applies the objects whose turn it is, and reports whether they are all written and healthy.
func applyObjects(ctx context.Context, in *scope, objects []wanted, when timing) bool {
	all := true
	for i := range objects {
		if o := &objects[i]; !o.handled {
			healthy, err := applyObject(ctx, in, o, when)
			all = in.notes.ok(o.item, err) && healthy && all
		}
	}
	return all
}

func applyObject(ctx context.Context, in *scope, o *wanted, when timing) (healthy bool, err error) {
	o.handled = true
	manifest, have, err := in.find(ctx, o.manifest)
	if err != nil {
		return false, err
	}
	left, err := in.leftAsItIs(ctx, manifest, have)
	if left != nil || err != nil {
		return err == nil && isHealthy(in, o.item, left), err
	}
	live := have
	if have == nil {
		live, err = in.lookUp(ctx, apply.ItemOf(manifest))
	}
	if err != nil {
		return false, err
	}
	if o.config != nil {
		return applyConfig(ctx, in, *o, have, live)
	}
	turn := when(*o, live != nil)
	if turn == later {
		o.handled = false
		return true, nil
	}
	if name := madeByKEDA(live); name != "" {
		in.notes.complain(o.item.String()+": KEDA has made an HPA of that name for the ScaledObject "+name, false)
		return false, nil
	}
	manifest, err = keepServing(ctx, in.live, manifest, live, turn)
	if err != nil {
		return false, err
	}
	stamped, err := in.writer.Stamp(manifest, nil)
	if err != nil {
		return false, err
	}
	healthy, err = writeObject(ctx, in, *o, stamped, live)
	if o.item.Scales != "" && isAlreadyManaged(err) {
		// KEDA's webhook reads a cache, which may still have the autoscaler that this one replaces. That is no rejection.
		return false, errors.New(named(o.item, err).Cause())
	}
	return healthy, err
}

// writeObject creates, adopts, updates or repairs an object. live is the member's, or nil.
func writeObject(
	ctx context.Context, in *scope, o wanted, stamped, live *unstructured.Unstructured,
) (healthy bool, err error) {
	switch {
	case live == nil && !in.mayCreate(stamped):
		return true, nil
	case live == nil:
		err = in.writer.Apply(ctx, stamped, nil)
	case !in.owns(live) && !in.lostLabels(live):
		return adopter{in}.adoptObject(ctx, o, stamped, live)
	case !in.holds(ctx, stamped, live):
		err = in.writer.Apply(ctx, stamped, live)
	default:
		if !in.owns(live) {
			in.notes.notice(o.item, "it does not keep the Release's labels, so it is checked only once a minute")
			in.notes.lookAgain(lookAtUnwatched)
		}
		return isHealthy(in, o.item, live), nil
	}
	if err == nil {
		// No event follows a write that has changed nothing, or whose object is not watched.
		in.notes.lookAgain(atOnce)
	}
	return false, err
}

// isHealthy reports whether an object is, and else notes why not.
func isHealthy(in *scope, item apply.Item, live *unstructured.Unstructured) bool {
	why := unhealthy(live)
	if ready := kedaReadiness(live); why == "" && ready.Status == corev1.ConditionFalse {
		in.notes.notice(item, "KEDA cannot scale by it: "+ready.Message)
	}
	if why != "" {
		in.notes.complain(item.String()+" is not ready: "+why, false)
	}
	return why == ""
}
