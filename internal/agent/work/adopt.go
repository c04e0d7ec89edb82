package work

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// adopter takes over objects that exist in the member and are not the Release's yet. It restarts no pod.
type adopter struct{ in *scope }

// adoptObject takes over an object that is no workload. It reports true if it must wait, which is no fault.
func (a adopter) adoptObject(ctx context.Context, o wanted, stamped, live *unstructured.Unstructured) (bool, error) {
	if waits, err := a.awaitsConsumer(ctx, o); waits {
		return true, err
	}
	if err := a.in.writer.TakeFields(ctx, live, stamped); err != nil {
		return false, err
	}
	if err := a.in.writer.Apply(ctx, stamped, live); err != nil {
		return false, err
	}
	a.in.notes.lookAgain(atOnce)
	return false, nil
}

// awaitsConsumer reports whether a workload that reads some config runs in the member and has no order yet. Its
// adoption compares that config with the manifests, so the config must stay as it is until then.
func (a adopter) awaitsConsumer(ctx context.Context, o wanted) (bool, error) {
	for _, ref := range o.consumers {
		if o.reload || lists(a.in.work, ref.String()) {
			continue
		}
		consumer := apply.WorkloadItem(ref)
		if err := a.in.live.Get(ctx, consumer.Key(), consumer.Object()); !apierrors.IsNotFound(err) {
			return true, err
		}
	}
	return false, nil
}

// adoptWorkload looks for a workload that the cache does not have, and adopts it if it may. Adopting only marks it:
// with the version's hash if it runs just that, and otherwise with one of its own, so that the hub replaces its pods
// within the budget.
func (a adopter) adoptWorkload(ctx context.Context, version *payload.Workload, from *payload.Payload) error {
	live, err := a.in.lookUp(ctx, apply.WorkloadItem(version.Ref))
	switch {
	case live == nil:
		return err
	case a.in.owns(live):
		// The cache is behind.
		a.in.writer.Await(live)
		return nil
	case a.in.lostLabels(live):
		return a.in.relabel(ctx, live)
	}
	if err := a.in.writer.TakeFields(ctx, live, version.Manifest); err != nil {
		return err
	}
	hash, template, err := a.identify(ctx, live, version, from)
	if err != nil {
		return err
	}
	if version.Ref.Kind == payload.Deployment {
		if err := a.adoptSecondaries(ctx, version.Ref); err != nil {
			return err
		}
	}
	return a.in.writer.Label(ctx, live, map[string]string{mark.Intent: hash, mark.Template: template})
}

// candidate is a pod template that a workload may be running, with its intent hash.
type candidate struct {
	hash     string
	template map[string]any
}

// identify returns the hash of what a workload runs, and the pod template to keep applying to it.
func (a adopter) identify(
	ctx context.Context, live *unstructured.Unstructured, version *payload.Workload, from *payload.Payload,
) (hash, template string, err error) {
	sameConfig, err := a.sameConfig(ctx, version.Ref, from)
	if err != nil {
		return "", "", err
	}
	var candidates []candidate
	// A template that Slipway made names copies of its config. One that it adopted reads the originals, which may have
	// changed.
	pinned := mark.Pinned(live)
	if _, made, _ := unstructured.NestedString(pinned, "metadata", "labels", v1alpha1.LabelRevision); made ||
		(pinned != nil && sameConfig) {
		candidates = append(candidates, candidate{mark.HashOf(live), pinned})
	}
	if sameConfig {
		candidates = append(candidates, candidate{version.Hash, plainTemplate(version)})
	}

	running := object.Value(live.Object, "spec", "template")
	for _, c := range candidates {
		trial, err := a.in.writer.Rehearse(ctx, object.WithSpec(version.Manifest, "template", c.template))
		if apierrors.IsInvalid(err) {
			continue
		} else if err != nil {
			return "", "", err
		}
		if equality.Semantic.DeepEqual(object.Value(trial.Object, "spec", "template"), running) {
			template, err = mark.Pin(c.template)
			return c.hash, template, err
		}
	}
	data, err := json.Marshal(running)
	return "found-" + payload.Digest(data)[:10], "", err
}

// plainTemplate returns the user's own pod template. Like the one for new pods, it has the older field for the service
// account too: were that nobody's, the API server would restore the account from it once the user drops it.
func plainTemplate(version *payload.Workload) map[string]any {
	template, _, _ := unstructured.NestedMap(version.Manifest.Object, "spec", "template")
	if pod := object.Map(template, "spec"); !object.IsBlank(pod["serviceAccountName"]) {
		pod["serviceAccount"] = pod["serviceAccountName"]
	}
	return template
}

// sameConfig reports whether the config that a workload's pods have read is that of the payload.
func (a adopter) sameConfig(ctx context.Context, ref payload.Ref, from *payload.Payload) (bool, error) {
	for _, config := range from.Objects {
		if config.Reload || !slices.Contains(config.Consumers, ref) {
			continue
		}
		live := object.Empty(config.Manifest.GroupVersionKind())
		if err := a.in.live.Get(ctx, client.ObjectKeyFromObject(config.Manifest), live); err != nil {
			return false, client.IgnoreNotFound(err)
		}
		for _, field := range []string{"data", "binaryData"} {
			have, given := live.Object[field], config.Manifest.Object[field]
			if !(object.IsBlank(have) && object.IsBlank(given)) && !equality.Semantic.DeepEqual(have, given) {
				return false, nil
			}
		}
	}
	return true, nil
}

// adoptSecondaries takes back the secondary Deployments of a Release that let go in mid-rollout.
func (a adopter) adoptSecondaries(ctx context.Context, ref payload.Ref) error {
	var all appsv1.DeploymentList
	if err := a.in.live.List(ctx, &all, client.InNamespace(ref.Namespace)); err != nil {
		return fmt.Errorf("listing Deployments: %w", err)
	}
	for i := range all.Items {
		if d := &all.Items[i]; d.Annotations[mark.CellOf] == ref.Name && mark.HolderOf(d) == "" &&
			!apply.IsOtherFleets(d, a.in.holder.Fleet()) {
			if err := a.in.writer.Label(ctx, d, nil); err != nil {
				return err
			}
		}
	}
	return nil
}
