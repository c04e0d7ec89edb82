package work

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/object"
)

// A webhook that fails closed, and whose server is down, refuses the writes that would bring that server back. For
// just that time it gets a match condition that lets those through. It stays closed to all others.

// exemptionName names that condition.
const exemptionName = "slipway.dev/server-down"

// exemptRepairs sets or clears the condition on each of the Release's webhooks. It needs no record, since the webhook
// may be refusing that too.
func exemptRepairs(ctx context.Context, in *scope, seen *snapshot, inventory []apply.Item, silent unanswered) {
	for _, item := range inventory {
		if !isWebhooks(item) {
			continue
		}
		if _, have, _ := in.find(ctx, item.Object()); have != nil {
			in.notes.ok(item, setExemptions(ctx, in, have, func(webhook map[string]any) (string, error) {
				return exemptionFor(ctx, in, seen, webhook, silent)
			}))
			if isExempting(have) {
				in.notes.notice(item, "its server does not answer, so it lets through what is needed to repair that")
			}
		}
	}
}

// endExemptions takes the condition off webhooks that are about to be left to their user.
func endExemptions(ctx context.Context, in *scope, inventory []apply.Item) {
	for _, item := range inventory {
		if !isWebhooks(item) {
			continue
		}
		if _, have, _ := in.find(ctx, item.Object()); have != nil {
			in.notes.ok(item, setExemptions(ctx, in, have, func(map[string]any) (string, error) { return "", nil }))
		}
	}
}

// setExemptions gives each webhook of a cached configuration its condition, and writes only if that changes one.
func setExemptions(
	ctx context.Context, in *scope, have *unstructured.Unstructured, condition func(map[string]any) (string, error),
) error {
	var webhooks []any
	for _, webhook := range object.Maps(have.DeepCopy().Object, "webhooks") {
		expression, err := condition(webhook)
		if err != nil {
			return err
		}
		setExemption(webhook, expression)
		webhooks = append(webhooks, webhook)
	}
	if len(webhooks) == 0 || equality.Semantic.DeepEqual(webhooks, have.Object["webhooks"]) {
		return nil
	}
	return in.writer.SetWebhooks(ctx, have, webhooks)
}

// exemptionFor returns the condition that a webhook needs now, or "".
func exemptionFor(
	ctx context.Context, in *scope, seen *snapshot, webhook map[string]any, silent unanswered,
) (string, error) {
	ref := object.Map(webhook, "clientConfig", "service")
	startsPods := func(group string) bool { return slices.Contains([]string{"", "*", "apps", "batch"}, group) }
	if ref == nil || object.String(webhook, "failurePolicy") == "Ignore" ||
		!slices.ContainsFunc(groupsOf(webhook), startsPods) {
		return "", nil
	}
	key := serviceKey(ref)
	service := apply.Item{APIVersion: "v1", Kind: object.KindService, Namespace: key.Namespace, Name: key.Name}
	_, have, err := in.find(ctx, service.Object())
	if have == nil || len(selectorOf(have)) == 0 {
		// The server is someone else's to repair.
		return "", err
	}
	ready, err := hasReadyPod(ctx, in, seen, key.Namespace, selectorOf(have))
	if _, failing := silent[object.String(webhook, "name")]; (ready && !failing) || err != nil {
		return "", err
	}
	needs := newRecovery(seen, key.Namespace, selectorOf(have))
	needs.agents, err = agentUsers(ctx, in, key.Namespace)
	if err != nil {
		// The webhook may be refusing the question itself, which the condition lets through.
		in.notes.notice(service, "its webhook refuses the agent until the member says who that is: "+err.Error())
		in.notes.lookAgain(pollEvery)
	}
	return needs.condition(), nil
}

// agentUsers returns as whom the agent writes the record, and the objects of a namespace.
func agentUsers(ctx context.Context, in *scope, namespace string) ([]string, error) {
	own, errOwn := in.writer.User(ctx, in.holder.Fleet().Namespace())
	there, errThere := in.writer.User(ctx, namespace)
	if err := cmp.Or(errOwn, errThere); err != nil {
		return nil, err
	}
	return slices.Compact([]string{own, there}), nil
}

// setExemption gives a webhook the condition or, for "", takes it off.
func setExemption(webhook map[string]any, expression string) {
	conditions, _ := webhook["matchConditions"].([]any)
	conditions = slices.DeleteFunc(conditions, func(c any) bool {
		condition, _ := c.(map[string]any)
		return isExemption(condition)
	})
	if expression != "" {
		conditions = append(conditions, map[string]any{"name": exemptionName, "expression": expression})
	}
	webhook["matchConditions"] = conditions
	if len(conditions) == 0 {
		delete(webhook, "matchConditions")
	}
}

func isExemption(condition map[string]any) bool {
	return object.String(condition, "name") == exemptionName
}

func isExempting(configuration *unstructured.Unstructured) bool {
	return slices.ContainsFunc(object.Maps(configuration.Object, "webhooks"), func(webhook map[string]any) bool {
		return slices.ContainsFunc(object.Maps(webhook, "matchConditions"), isExemption)
	})
}
