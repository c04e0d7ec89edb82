// Package lint warns of what Slipway would do as asked, but is probably not meant. It talks to no cluster.
package lint

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/podspec"
)

// Warning is one finding about one object, with the members that it applies to.
type Warning struct {
	// Reason is machine-readable, and stable across versions.
	Reason  string    `json:"reason"`
	Object  object.ID `json:"object"`
	Message string    `json:"message"`
	Members []string  `json:"members"`
}

// Reasons for a warning.
const (
	ReasonServiceWithoutPods = "ServiceWithoutPods"
	ReasonRunsPerMember      = "RunsPerMember"
	ReasonSplitSpansWaves    = "SplitSpansWaves"
	ReasonMissingSecret      = "MissingSecret"
	ReasonMissingConfigMap   = "MissingConfigMap"
	ReasonNoReadinessProbe   = "NoReadinessProbe"
	ReasonFloatingTag        = "FloatingTag"
	ReasonWorkloadName       = "WorkloadName"
)

type finding struct {
	reason  string
	object  object.ID
	message string
}

// inspection is what lint needs of one payload. All members with that payload share it.
type inspection struct {
	// everywhere holds the findings that do not depend on where pods run.
	everywhere []finding
	workloads  []workload
	services   []selection
	budgets    []payload.Budget
}

type workload struct {
	ref      payload.Ref
	labels   labels.Set
	findings []finding
	// unguardable says why `evictions: Surge` would give it no guard.
	unguardable string
}

// selection is an object with a pod selector, and the workloads that it selects.
type selection struct {
	object    object.ID
	workloads []string
}

// Member is what one member would run once the rollout is over.
type Member struct {
	Name    string
	Payload *payload.Payload
	// Shares holds the member's replicas of each workload that is placed there, as payload.Ref names it.
	Shares map[string]int32
	// Guarded holds the workloads that it is to guard against evictions.
	Guarded map[string]bool
	// Omit names the CronJobs of its payload that other members schedule.
	Omit []string
}

func (m Member) omits(id object.ID) bool {
	ref := payload.Ref{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
	return ref.ID() == id && slices.Contains(m.Omit, ref.String())
}

// overview is what a member's findings need of the rest of the fleet.
type overview struct {
	inspections map[*payload.Payload]*inspection
	// These are keyed by workload. totals sums the shares, and users counts the members that have one.
	totals, users map[string]int32
	split         map[string]*Split
}

func survey(members []Member, split map[string]*Split) overview {
	all := overview{map[*payload.Payload]*inspection{}, map[string]int32{}, map[string]int32{}, split}
	for _, m := range members {
		if all.inspections[m.Payload] == nil {
			all.inspections[m.Payload] = inspect(m.Payload)
		}
		for workload, share := range m.Shares {
			all.totals[workload] += share
			all.users[workload] += min(share, 1)
		}
	}
	return all
}

// Warnings returns the warnings for a fleet, sorted by object. split holds the workloads whose placement is Split.
func Warnings(members []Member, split map[string]*Split) []Warning {
	all := survey(members, split)
	var findings []finding
	affected := map[finding][]string{}
	for _, m := range members {
		s := all.inspections[m.Payload]
		found := slices.Concat(s.findingsIn(m.Shares), s.drainFindings(m, all), boundsFindings(m, all))
		for _, f := range found {
			if m.omits(f.object) {
				continue
			}
			if affected[f] == nil {
				findings = append(findings, f)
			}
			affected[f] = append(affected[f], m.Name)
		}
	}
	warnings := []Warning{}
	for _, f := range findings {
		names := slices.Compact(slices.Sorted(slices.Values(affected[f])))
		if f.reason != ReasonRunsPerMember || len(names) > 1 {
			warnings = append(warnings, Warning{f.reason, f.object, f.message, names})
		}
	}
	slices.SortStableFunc(warnings, func(a, b Warning) int { return cmp.Compare(a.Object.String(), b.Object.String()) })
	return warnings
}

func inspect(p *payload.Payload) *inspection {
	s := &inspection{everywhere: annotationFindings(p), budgets: p.Budgets()}
	included := map[string]bool{}
	for _, o := range p.Objects {
		included[object.IDOf(o.Manifest).String()] = true
	}
	tools := watchersOf(p)
	for _, w := range p.Workloads {
		template := podspec.Template(w.Manifest)
		findings := append(workloadFindings(&w, template.Spec, included), tools.findings(&w, template)...)
		s.workloads = append(s.workloads, workload{w.Ref, template.Labels, findings, Unguardable(&w, s.budgets)})
	}
	needsSecret := func(o *unstructured.Unstructured, name string) {
		if name != "" && !included["Secret "+o.GetNamespace()+"/"+name] {
			s.everywhere = append(s.everywhere, missing(o, "Secret", name))
		}
	}
	for _, entry := range p.Objects {
		o := entry.Manifest
		switch name := object.IDOf(o); object.KindOf(o) {
		case "Service":
			if selector := typed[corev1.Service](o).Spec.Selector; len(selector) > 0 {
				workloads := s.selected(o.GetNamespace(), labels.SelectorFromSet(selector))
				s.services = append(s.services, selection{object: name, workloads: workloads})
			}
		case "Ingress.networking.k8s.io":
			for _, tls := range typed[networkingv1.Ingress](o).Spec.TLS {
				needsSecret(o, tls.SecretName)
			}
		case "ServiceAccount":
			for _, ref := range typed[corev1.ServiceAccount](o).ImagePullSecrets {
				needsSecret(o, ref.Name)
			}
		case "CronJob.batch":
			s.everywhere = append(s.everywhere, cronJobFindings(o, included)...)
		}
	}
	return s
}

func (s *inspection) selected(namespace string, selector labels.Selector) (workloads []string) {
	for _, w := range s.workloads {
		if w.ref.Namespace == namespace && w.ref.Kind != payload.Job && selector.Matches(w.labels) {
			workloads = append(workloads, w.ref.String())
		}
	}
	return workloads
}

// findingsIn returns the findings for one member, from its shares.
func (s *inspection) findingsIn(shares map[string]int32) []finding {
	sum := func(workloads []string) (n int32) {
		for _, w := range workloads {
			n += shares[w]
		}
		return n
	}
	found := slices.Clone(s.everywhere)
	hasPods := false
	for _, w := range s.workloads {
		if shares[w.ref.String()] > 0 {
			found = append(found, w.findings...)
			hasPods = hasPods || w.ref.Kind != payload.Job
		}
	}
	for _, service := range s.services {
		if hasPods && len(service.workloads) > 0 && sum(service.workloads) == 0 {
			found = append(found, finding{ReasonServiceWithoutPods, service.object,
				"has no pods where other components run, and Slipway sends no traffic between clusters; " +
					"use Copy or minPerMember"})
		}
	}
	return found
}

// typed returns as much of an object as fits the type. Refusing the rest is up to the member.
func typed[T any](o *unstructured.Unstructured) T {
	value, _ := object.Convert[T](o.Object)
	return value
}
