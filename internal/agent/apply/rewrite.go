package apply

import (
	"context"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"slipway.dev/slipway/internal/agent/mark"
)

// rewrite writes a manifest with a plain create or update, where a server-side apply refuses what is valid:
//
//   - The manifest has two entries of one key in a list, such as an env name.
//   - A custom resource has a null, or a map that was emptied, which the apply turns into one.
//   - The object has strays that contradict the manifest: a port that someone has moved, or the parameters that the API
//     server filled in for an earlier strategy.
//
// It also finishes an apply that has missed something in a custom resource: see missed.
//
// The spec changes in one write, so a workload starts no pods of a template in between.
type rewrite struct {
	writer *Writer
	want   *unstructured.Unstructured
	dryRun bool
	// owned, if set, holds the fields that are Slipway's, in place of those that the object lists.
	owned *fieldpath.Set
}

// mayHelp reports whether a rewrite may succeed where a server-side apply has failed.
func mayHelp(err error) bool { return cannotMerge(err) || len(invalidFields(err)) > 0 }

func (r rewrite) run(ctx context.Context) (*unstructured.Unstructured, error) {
	live, err := readLive(ctx, r.writer, ItemOf(r.want))
	if err != nil {
		return nil, err
	}
	if live == nil {
		return r.put(ctx, copyOf(r.want), r.dryRun)
	}
	if IsOtherFleets(live, r.writer.release.member.fleet) {
		return nil, ErrOtherFleet
	}
	o, err := ownersOf(live)
	if err != nil {
		return nil, err
	}
	if r.owned != nil {
		o.ours = r.owned
	}
	write := func(without []fieldpath.Path, dryRun bool) (*unstructured.Unstructured, error) {
		next, _ := merged(r.want, live, o, without)
		return r.put(ctx, next, dryRun)
	}
	result, refusal := write(nil, r.dryRun)
	if len(invalidFields(refusal)) == 0 {
		return result, refusal
	}
	_, strays := merged(r.want, live, o, nil)
	without, err := inTheWay(strays, refusal, func(without []fieldpath.Path) error {
		_, err := write(without, true)
		return err
	})
	if err != nil {
		return nil, err
	}
	return write(without, r.dryRun)
}

// put updates an object, or creates one that has no resource version.
func (r rewrite) put(
	ctx context.Context, next *unstructured.Unstructured, dryRun bool,
) (*unstructured.Unstructured, error) {
	w := r.writer
	var dry []string
	if dryRun {
		dry = []string{metav1.DryRunAll}
	}
	owner, strict := client.FieldOwner(mark.RewriteManager), client.FieldValidation(metav1.FieldValidationStrict)
	return next, w.send(ctx, next.GetNamespace(), func(c client.Writer) error {
		if next.GetResourceVersion() == "" {
			return c.Create(ctx, next, &client.CreateOptions{DryRun: dry}, owner, strict)
		}
		return c.Update(ctx, next, &client.UpdateOptions{DryRun: dry}, owner, strict)
	})
}

// inTheWay returns strays without which an object is valid, and none that could stay. It looks first at the fields that
// a refusal names, and then ever further around them. If no strays are to blame, it returns the refusal.
func inTheWay(
	strays []fieldpath.Path, refusal error, try func(without []fieldpath.Path) error,
) ([]fieldpath.Path, error) {
	fields := invalidFields(refusal)
	longest := slices.MaxFunc(fields, func(a, b []string) int { return len(a) - len(b) })
	tried := 0
	for depth := len(longest); depth > 0; depth-- {
		suspects := slices.DeleteFunc(slices.Clone(strays), func(stray fieldpath.Path) bool {
			names := namesOf(stray)
			return !slices.ContainsFunc(fields, func(field []string) bool {
				shared := min(depth, len(field), len(names))
				return slices.Equal(field[:shared], names[:shared])
			})
		})
		if len(suspects) == tried {
			continue
		}
		tried = len(suspects)
		if err := try(suspects); err == nil {
			return spare(suspects, try)
		} else if !Rejects(err) {
			return nil, err
		}
	}
	return nil, refusal
}

// spare takes out of the suspects each one that the object is valid with.
func spare(suspects []fieldpath.Path, try func(without []fieldpath.Path) error) ([]fieldpath.Path, error) {
	for i := len(suspects) - 1; i >= 0 && len(suspects) > 1; i-- {
		fewer := slices.Delete(slices.Clone(suspects), i, i+1)
		if err := try(fewer); err == nil {
			suspects = fewer
		} else if !Rejects(err) {
			return nil, err
		}
	}
	return suspects, nil
}

// invalidFields returns the fields that an API server's validation has refused, as names without indexes. A policy's
// denial names none.
func invalidFields(err error) (fields [][]string) {
	if !apierrors.IsInvalid(err) {
		return nil
	}
	index := regexp.MustCompile(`\[[^]]*]`)
	for _, cause := range causes(err) {
		if cause.Field != "" {
			fields = append(fields, strings.Split(index.ReplaceAllString(cause.Field, ""), "."))
		}
	}
	return fields
}

// cannotMerge reports whether a manifest does not fit the schema for merging, other than by an unknown field.
func cannotMerge(err error) bool {
	text := err.Error()
	return strings.Contains(text, unknownField) && !strings.Contains(text, "field not declared in schema")
}

// claimRewritten makes Slipway the owner of a manifest's fields after a rewrite, as a server-side apply would have. If
// the agent ends before that, the object counts as drifted, and its next apply makes up for it.
func claimRewritten(ctx context.Context, w *Writer, want, live *unstructured.Unstructured) error {
	isRewrite := func(e metav1.ManagedFieldsEntry) bool { return e.Manager == mark.RewriteManager }
	for try := 0; ; try++ {
		entries := live.GetManagedFields()
		i := slices.IndexFunc(entries, isRewrite)
		if i < 0 {
			return nil
		}
		o, err := ownersOf(live)
		if err != nil {
			return err
		}
		ours, err := applier(mark.Manager, want.GetAPIVersion(), fieldsOf(want.Object, o.ours.Union(o.theirs)))
		if err != nil {
			return err
		}
		ours.Time = entries[i].Time
		entries = slices.DeleteFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
			return isRewrite(e) || mark.IsOurs(e)
		})
		err = w.setManagers(ctx, live, append(entries, ours))
		if !apierrors.IsConflict(err) || try == statusRaces {
			return err
		}
		// To claim a field that someone has changed since would hide the drift.
		fresh, _ := readLive(ctx, w, ItemOf(want))
		if fresh == nil || fresh.GetUID() != live.GetUID() ||
			fresh.GetGeneration() == 0 || fresh.GetGeneration() != live.GetGeneration() {
			return err
		}
		*live = *fresh
	}
}
