package lint

import (
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

const web = "Deployment/shop/web"

func manifest(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: shop}, %s}",
		apiVersion, kind, name, fields)
}

// deployment gives no cause for a warning until some pairs of its texts are replaced.
func deployment(name string, replacements ...string) string {
	template := "{metadata: {labels: {app: " + name + "}}, " +
		"spec: {containers: [{name: main, image: 'app:1', readinessProbe: {tcpSocket: {port: 80}}}]}}"
	text := manifest("apps/v1", "Deployment", name, "spec: {template: "+template+"}")
	return strings.NewReplacer(replacements...).Replace(text)
}

func withPod(fields string) string       { return deployment("web", "containers:", fields+", containers:") }
func withContainer(fields string) string { return deployment("web", "image:", fields+", image:") }
func withImage(image string) string      { return deployment("web", "app:1", image) }

func payloadOf(t *testing.T, manifests ...string) *payload.Payload {
	t.Helper()
	p := &payload.Payload{}
	for _, text := range manifests {
		o := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), o); err != nil {
			t.Fatal(err)
		}
		if object.Map(o.Object, "spec", "template") != nil {
			template := object.Map(o.Object, "spec", "template")
			p.Workloads = append(p.Workloads, payload.Workload{Ref: payload.RefOf(o), Manifest: o, Template: template})
		} else {
			p.Objects = append(p.Objects, payload.Object{Manifest: o})
		}
	}
	return p
}

// fleet has a member for each share of web, named a, b and so on. Each runs one replica of every other workload.
func fleet(p *payload.Payload, sharesOfWeb ...int32) []Member {
	var members []Member
	for i, share := range sharesOfWeb {
		m := Member{Name: string(rune('a' + i)), Payload: p, Shares: map[string]int32{}}
		for _, w := range p.Workloads {
			m.Shares[w.Ref.String()] = 1
		}
		m.Shares[web] = share
		members = append(members, m)
	}
	return members
}

func wantWarnings(t *testing.T, warnings []Warning, want ...string) {
	t.Helper()
	var got []string
	for _, w := range warnings {
		got = append(got, fmt.Sprintf("%s %s %v", w.Reason, w.Object.Name, w.Members))
	}
	if diff := gocmp.Diff(strings.Join(want, "\n"), strings.Join(got, "\n")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReferences(t *testing.T) {
	const secret, configMap = "MissingSecret web [a b]", "MissingConfigMap web [a b]"
	given := []string{manifest("v1", "Secret", "x", "data: {}"), manifest("v1", "ConfigMap", "x", "data: {}")}
	for text, want := range map[string]string{
		withContainer("env: [{name: K, valueFrom: {secretKeyRef: {name: x, key: k}}}]"):          secret,
		withContainer("env: [{name: K, valueFrom: {configMapKeyRef: {name: x, key: k}}}]"):       configMap,
		withContainer("envFrom: [{secretRef: {name: x}}, {secretRef: {name: x}}]"):               secret,
		withContainer("envFrom: [{configMapRef: {name: x}}]"):                                    configMap,
		withContainer("envFrom: [{secretRef: {name: x, optional: true}}]"):                       "",
		withPod("initContainers: [{image: 'init:1', envFrom: [{secretRef: {name: x}}]}]"):        secret,
		withPod("volumes: [{secret: {secretName: x}}]"):                                          secret,
		withPod("volumes: [{configMap: {name: x}}]"):                                             configMap,
		withPod("volumes: [{configMap: {name: kube-root-ca.crt}}]"):                              "",
		withPod("volumes: [{projected: {sources: [{secret: {name: x}}]}}]"):                      secret,
		withPod("volumes: [{projected: {sources: [{configMap: {name: x}}]}}]"):                   configMap,
		withPod("volumes: [{csi: {nodePublishSecretRef: {name: x}}}]"):                           secret,
		withPod("imagePullSecrets: [{name: x}]"):                                                 secret,
		manifest("v1", "ServiceAccount", "web", "imagePullSecrets: [{name: x}]"):                 secret,
		manifest("networking.k8s.io/v1", "Ingress", "web", "spec: {tls: [{secretName: x}, {}]}"): secret,
	} {
		t.Run(text, func(t *testing.T) {
			wantWarnings(t, Warnings(fleet(payloadOf(t, text), 1, 1), nil), want)
			wantWarnings(t, Warnings(fleet(payloadOf(t, text, given[0], given[1]), 1, 1), nil))
		})
	}
}

func TestASecretInAnotherNamespaceDoesNotCount(t *testing.T) {
	elsewhere := strings.Replace(manifest("v1", "Secret", "x", "data: {}"), "shop", "other", 1)
	p := payloadOf(t, withPod("imagePullSecrets: [{name: x}]"), elsewhere)
	wantWarnings(t, Warnings(fleet(p, 1), nil), "MissingSecret web [a]")
}

func TestAPartysRenderedConfigIsNotMissing(t *testing.T) {
	p := payloadOf(t, withPod("volumes: [{secret: {secretName: web-config}}]"))
	p.Workloads[0].Hash = "abc"
	p.Workloads[0].Config = &payload.Config{Secret: "web-config-abc"}
	wantWarnings(t, Warnings(fleet(p, 1), nil))
}

func TestImages(t *testing.T) {
	const floating = "FloatingTag web [a b]"
	for image, want := range map[string]string{
		"app":                            floating,
		"app:latest":                     floating,
		"app:3-latest":                   floating,
		"app:stable":                     floating,
		"registry.example:5000/app":      floating,
		"registry.example:5000/app:1.2":  "",
		"app:latest@sha256:abc":          "",
		"registry.example/lib/redis:7.4": "RunsPerMember web [a b]",
		"postgres@sha256:abc":            "RunsPerMember web [a b]",
		"redis-exporter:1":               "",
	} {
		t.Run(image, func(t *testing.T) {
			wantWarnings(t, Warnings(fleet(payloadOf(t, withImage(image)), 1, 1), nil), want)
		})
	}
}

func TestPlacement(t *testing.T) {
	cronJob := func(suspend string) string {
		return manifest("batch/v1", "CronJob", "report", "spec: {suspend: "+suspend+"}")
	}
	var (
		unprobed = deployment("web", "readiness", "liveness")
		job      = deployment("migrate", "apps/v1", "batch/v1", "Deployment", "Job", "readiness", "liveness")
		service  = manifest("v1", "Service", "web", "spec: {selector: {app: web}}")
	)
	for name, c := range map[string]struct {
		manifests []string
		shares    []int32
		want      string
	}{
		"only where the workload runs": {[]string{unprobed}, []int32{1, 0, 2}, "NoReadinessProbe web [a c]"},
		"a Job needs no probe":         {[]string{job}, []int32{0}, ""},
		"a CronJob in two members":     {[]string{cronJob("false")}, []int32{0, 0}, "RunsPerMember report [a b]"},
		"a CronJob in one member":      {[]string{cronJob("false")}, []int32{0}, ""},
		"a suspended CronJob":          {[]string{cronJob("true")}, []int32{0, 0}, ""},
		"a StatefulSet": {
			[]string{deployment("db", "Deployment", "StatefulSet")}, []int32{0, 0}, "RunsPerMember db [a b]",
		},
		"a Service without pods, beside its callers": {
			[]string{deployment("web"), deployment("api"), service}, []int32{1, 0}, "ServiceWithoutPods web [b]",
		},
		"a Service without pods, beside a Job": {[]string{deployment("web"), job, service}, []int32{1, 0}, ""},
		"a Service that selects no workload":   {[]string{deployment("api"), service}, []int32{0, 0}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			wantWarnings(t, Warnings(fleet(payloadOf(t, c.manifests...), c.shares...), nil), c.want)
		})
	}
}

func TestDisruptionBudgets(t *testing.T) {
	const unsatisfiable, undivided = ReasonUnsatisfiableBudget + " web ", ReasonUndividedBudget + " web "
	const kept = "web, annotations: {slipway.dev/keep: 'true'}"
	for _, c := range []struct {
		metadata, rule string
		shares         []int32
		split          *Split
		want           []string
	}{
		{"web", "minAvailable: 2", []int32{3, 2, 1}, &Split{}, nil},
		{"web", "minAvailable: 50%", []int32{1, 1, 2}, &Split{}, nil},
		{"web", "minAvailable: 100%", []int32{2, 2}, &Split{}, nil},
		{"web", "minAvailable: 4", []int32{2, 2}, &Split{}, []string{unsatisfiable + "[a b]"}},
		{"web", "maxUnavailable: 1", []int32{1, 1}, &Split{}, nil},
		// The message gives the member's share, so members with different shares get separate warnings.
		{kept, "minAvailable: 2", []int32{3, 2, 1}, &Split{},
			[]string{undivided + "[a]", unsatisfiable + "[b]", unsatisfiable + "[c]"}},
		{kept, "maxUnavailable: 1", []int32{1, 1}, &Split{}, []string{undivided + "[a b]"}},
		{kept, "minAvailable: 2", []int32{2, 0}, &Split{}, nil},
		{kept, "minAvailable: 2", []int32{2, 2}, nil, nil},
	} {
		t.Run(fmt.Sprint(c.metadata, c.rule, c.shares, c.split), func(t *testing.T) {
			p := payloadOf(t, deployment("web"), budgetOf(c.metadata, c.rule))
			wantWarnings(t, Warnings(fleet(p, c.shares...), map[string]*Split{web: c.split}), c.want...)
		})
	}
}

func budgetOf(metadata, rule string) string {
	return manifest("policy/v1", "PodDisruptionBudget", metadata, "spec: {selector: {matchLabels: {app: web}}, "+rule+"}")
}

func TestABudgetThatDiffersBetweenMembersIsNotDivided(t *testing.T) {
	members := fleet(payloadOf(t, deployment("web"), budgetOf("web", "maxUnavailable: 1")), 3, 3)
	members[1].Payload = payloadOf(t, deployment("web"), budgetOf("web", "maxUnavailable: 2"))
	wantWarnings(t, Warnings(members, map[string]*Split{web: {}}), "UndividedDisruptionBudget web [a b]")
}

func TestEachMemberIsJudgedByItsOwnPayload(t *testing.T) {
	members := fleet(payloadOf(t, deployment("web")), 1, 1, 1)
	members[1].Payload = payloadOf(t, withImage("app:latest"))
	wantWarnings(t, Warnings(members, nil), "FloatingTag web [b]")
}

func TestACronJobCountsOnlyWhereItIsScheduled(t *testing.T) {
	p := payloadOf(t, manifest("batch/v1", "CronJob", "report", "spec: {}"), manifest("batch/v1", "CronJob", "sweep", "spec: {}"))
	for omitting, want := range []string{"RunsPerMember report [a b c]\n", "RunsPerMember report [b c]\n", ""} {
		members := fleet(p, 0, 0, 0)
		for i := range omitting {
			members[i].Omit = []string{"CronJob/shop/report"}
		}
		wantWarnings(t, Warnings(members, nil), want+"RunsPerMember sweep [a b c]")
	}
}
