package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// application is one apply of a manifest, or its rehearsal. Both take the same steps.
type application struct {
	writer *Writer
	dryRun bool
	// mayExist is false if the object was looked for and not found.
	mayExist bool
	// owned is set for a real write to a custom resource that exists. It holds Slipway's fields before that write.
	owned *fieldpath.Set
}

// run returns the object as it is afterwards. It returns one with an error too, if the write itself was made. version
// is the resource version to insist on, or "".
func (a application) run(
	ctx context.Context, want *unstructured.Unstructured, version string,
) (*unstructured.Unstructured, error) {
	want = object.Fork(want, "metadata")
	// A manifest that was exported from a cluster has these, and only a server-side apply minds them.
	for _, field := range []string{"uid", "managedFields", "creationTimestamp", "generation", "selfLink"} {
		delete(object.Map(want.Object, "metadata"), field)
	}
	want.SetResourceVersion(version)

	result, err := a.once(ctx, want)
	for try := 0; try < statusRaces && version == "" && result == nil && apierrors.IsConflict(err); try++ {
		// The object has changed since this application read it.
		result, err = a.once(ctx, want)
	}
	if err == nil {
		err = checkMarks(want, result)
	}
	return result, err
}

func (a application) once(ctx context.Context, want *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	want, err := a.yield(ctx, want)
	if err != nil {
		return nil, err
	}
	result, err := a.send(ctx, want)
	switch {
	case err != nil && mayHelp(err):
		result, err = rewrite{writer: a.writer, want: want, dryRun: a.dryRun}.run(ctx)
	case err == nil && a.owned != nil && missed(want, result, a.owned):
		want = object.Fork(want, "metadata")
		want.SetResourceVersion(result.GetResourceVersion())
		result, err = rewrite{writer: a.writer, want: want, owned: a.owned}.run(ctx)
	}
	if err != nil {
		return nil, err
	}
	if a.dryRun {
		return result, nil
	}
	return result, claimRewritten(ctx, a.writer, want, result)
}

func (a application) send(ctx context.Context, want *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	switch {
	case a.dryRun:
		return a.writer.serverApply(ctx, want, client.DryRunAll)
	case a.mayExist:
		return a.writer.serverApply(ctx, want)
	}
	return a.writer.create(ctx, want)
}

// yield returns a manifest without its say in what is left to others: ignored fields, and blanks that they have filled
// in, such as a webhook's caBundle. A Job that has run once would never fill it again.
func (a application) yield(ctx context.Context, want *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ignored := ignoredIn(want)
	blanks := a.mayExist && !payload.IsWorkload(want) && hasBlank(want.Object)
	if len(ignored) == 0 && !blanks {
		return want, nil
	}
	// The cache holds neither others' fields nor the data of ConfigMaps and Secrets.
	live, err := readLive(ctx, a.writer, ItemOf(want))
	if err != nil {
		return nil, err
	}
	if live == nil {
		return a.inheritIgnored(ctx, want, ignored)
	}
	want = withValuesOf(live, want, ignored)
	if blanks {
		dropFilled(want.Object, live.Object, ownedFields(live))
	}
	if want.GetResourceVersion() == "" {
		want.SetResourceVersion(live.GetResourceVersion())
	}
	return want, nil
}

// inheritIgnored gives a new secondary Deployment what others have set in the primary, whose pods it replaces.
func (a application) inheritIgnored(
	ctx context.Context, want *unstructured.Unstructured, ignored []pointer,
) (*unstructured.Unstructured, error) {
	item := ItemOf(want)
	item.Name = want.GetAnnotations()[mark.CellOf]
	if item.Name == "" {
		return want, nil
	}
	primary, err := readLive(ctx, a.writer, item)
	if primary == nil {
		return want, err
	}
	return withValuesOf(primary, want, ignored), nil
}

// readLive returns an object as the API server has it, or nil if there is none.
func readLive(ctx context.Context, w *Writer, item Item) (*unstructured.Unstructured, error) {
	live := item.Object()
	if err := w.get(ctx, live, live); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}
