package work

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/mark"
)

// recovery says who has to write what, for a webhook's server to come back.
type recovery struct {
	// namespace and selector are those of the server's Service, and release holds the Release's labels.
	namespace         string
	selector, release labels.Set
	// fleet has the record in its namespace.
	fleet v1alpha1.Fleet
	// adopted is set if the server's pods may lack the Release's labels.
	adopted bool
	// agents are the users that the agent writes as.
	agents []string
	// accounts are those of the server and of the Release's Jobs. One of them may have to renew the certificate.
	accounts []string
}

func newRecovery(seen *snapshot, namespace string, selector labels.Set) recovery {
	r := recovery{namespace: namespace, selector: selector, release: seen.holder.Labels(), fleet: seen.holder.Fleet()}
	for _, obj := range seen.objects {
		template, _ := podsSpec(obj)
		_, isJob := obj.(*batchv1.Job)
		serves := selector.AsSelector().Matches(labels.Set(template.Labels))
		if obj.GetNamespace() != namespace || (!serves && !isJob) {
			continue
		}
		r.adopted = r.adopted || (serves && mark.HolderOf(template) != seen.holder)
		// Anyone's pod may have the account "default".
		if account := template.Spec.ServiceAccountName; account != "" && account != "default" {
			r.accounts = append(r.accounts, accountUser(namespace, account))
		}
	}
	r.accounts = slices.Compact(slices.Sorted(slices.Values(r.accounts)))
	return r
}

func accountUser(namespace, name string) string {
	return "system:serviceaccount:" + namespace + ":" + name
}

// controlPlane returns the users that take a workload to ready pods behind a Service, other than kubelets. The
// controller manager acts as itself, or with --use-service-account-credentials as one account for each controller.
func controlPlane() []string {
	users := []string{"system:kube-controller-manager", "system:kube-scheduler"}
	for _, controller := range []string{
		"deployment-controller", "replicaset-controller", "statefulset-controller", "daemon-set-controller",
		"job-controller", "endpoint-controller", "endpointslice-controller", "persistent-volume-binder",
		"generic-garbage-collector", "pod-garbage-collector",
	} {
		users = append(users, accountUser(metav1.NamespaceSystem, controller))
	}
	return users
}

// condition returns a CEL expression that is false for just those requests.
func (r recovery) condition() string {
	const newPod = `(request.kind.kind == "Pod" && request.operation == "CREATE")`
	own, selected := labelled(r.release), labelled(r.selector)
	server := allOf(own, selected)
	if r.adopted {
		server = selected
	}
	job := allOf(own, hasLabel(batchv1.JobNameLabel))
	// Scheduling a pod and giving it a token are requests that carry no labels, and concern only admitted pods.
	startsPod := `(has(request.subResource) && request.subResource in ["binding", "token"])`
	kubelet := `(has(request.userInfo.groups) && "system:nodes" in request.userInfo.groups)`
	// The agent serves other Releases too, whose objects get no such help.
	foreign := onObject(allOf(hasLabel(v1alpha1.LabelRelease), "!"+own))

	return "!" + anyOf(
		`request.kind.kind == "SelfSubjectReview"`,
		allOf(inNamespace(r.namespace, r.fleet.Namespace()), byUser(r.agents), "!"+newPod, "!"+foreign),
		allOf(inNamespace(r.namespace), byUser(r.accounts), "!"+newPod),
		allOf(inNamespace(r.namespace), anyOf(byUser(controlPlane()), kubelet), anyOf(
			allOf(newPod, onObject(anyOf(server, job))),
			allOf("!"+newPod, anyOf(startsPod, onObject(anyOf(own, selected)))),
		)),
	)
}

func allOf(terms ...string) string { return "(" + strings.Join(terms, " && ") + ")" }

func anyOf(terms ...string) string { return "(" + strings.Join(terms, " || ") + ")" }

func inNamespace(names ...string) string {
	return allOf("has(request.namespace)", among("request.namespace", names))
}

func byUser(names []string) string { return among("request.userInfo.username", names) }

func among(field string, values []string) string {
	if len(values) == 0 {
		return "false"
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return field + " in [" + strings.Join(quoted, ", ") + "]"
}

// onObject holds if a test of labels holds for the request's object. A deletion has only the old one.
func onObject(test string) string {
	return "[object, oldObject].exists(o, o != null && has(o.metadata) && has(o.metadata.labels) && " + test + ")"
}

func hasLabel(key string) string { return fmt.Sprintf("%q in o.metadata.labels", key) }

func labelled(set labels.Set) string {
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(set)) {
		terms = append(terms, hasLabel(key), fmt.Sprintf("o.metadata.labels[%q] == %q", key, set[key]))
	}
	return allOf(terms...)
}
