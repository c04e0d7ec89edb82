package convert

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/render"
)

func kusciaObject(kind, metadata, spec string) string {
	return "---\n{apiVersion: kuscia.secretflow/v1alpha1, kind: " + kind + ", metadata: {" + metadata +
		"}, spec: {" + spec + "}}\n"
}

func TestKuscia(t *testing.T) {
	result, err := run(t,
		kusciaObject("KusciaDeployment",
			`name: 1st, namespace: cross-domain, labels: {team: x, kuscia.secretflow/app-type: serving,
				kuscia.secretflow/job: j}`,
			`initiator: alice, inputConfig: text, parties: [{domainID: alice, appImageRef: app, role: Guest},
		{domainID: bob, appImageRef: app, role: Guest, template: {replicas: 0,
			strategy: {rollingUpdate: {maxSurge: 1}}, spec: {containers: [
			{name: side, args: [-v]}, {name: main, args: [], resources: {limits: {cpu: 2}}, ports: [{name: p}]},
				{name: typo}]}}},
		{domainID: bob, appImageRef: app, role: host, serviceNamePrefix: scorer, newField: false}]`)+
			kusciaObject("AppImage", "name: app",
				`image: {name: app, tag: "1", id: abc, sign: abc},
					configTemplates: {c: "{{.TOKEN}} {{.KUSCIA_PORT_API_NUMBER}}"},
		deployTemplates: [{name: d, role: "Guest,host", replicas: 2,
			networkPolicy: {ingresses: [{from: {roles: [host]}, ports: [{port: api}, {port: own}]}]},
			spec: {restartPolicy: Never, containers: [
				{name: main, workingDir: /w, args: [run], ports: [{name: api, protocol: GRPC, scope: Cluster}],
					metricProbe: {path: /m}},
				{name: side, ports: [{name: own, port: 9}], configVolumeMounts: [{mountPath: /c, subPath: c}]}]}}]`)+
			kusciaObject("Domain", "name: alice",
				"interConnProtocols: [kuscia], resourceQuota: {podMaxCount: 100}, "+
					"authCenter: {authenticationType: Token}")+
			kusciaObject("Domain", "name: bob", "role: partner, cert: hunter2, resourceQuota: {podMaxCount: 5}")+
			kusciaObject("DomainRoute", "name: r",
				"")+"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}")
	if err != nil {
		t.Fatal(err)
	}
	want, err := yaml.YAMLToJSON([]byte(`
- {apiVersion: slipway.dev/v1alpha1, kind: Domain, metadata: {name: alice}, spec: {role: Own, protocols: [kuscia],
	quota: {pods: "100"}}}
- {apiVersion: slipway.dev/v1alpha1, kind: Domain, metadata: {name: bob}, spec: {role: Partner,
	initiators: [{domain: alice}]}}
- apiVersion: slipway.dev/v1alpha1
  kind: Template
  metadata: {name: app, namespace: alice}
  spec:
    image: app:1
    configTemplates: {c: "{{.TOKEN}} {{.KUSCIA_PORT_API_NUMBER}}"}
    pods:
      - name: d
        roles: [Guest, host]
        replicas: 2
        ports: [{name: api, protocol: GRPC, scope: Cluster, from: [host]}, {name: own, port: 9, container: side}]
        configMounts: [{name: c, mountPath: /c, container: side}]
        settings:
          workingDir: /w
          args: [run]
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          lifecycle: {}
          sidecars:
            - {name: side, imagePullPolicy: IfNotPresent, terminationMessagePolicy: FallbackToLogsOnError, resources: {}}
          tolerations: [{key: kuscia.secretflow/agent, operator: Exists, effect: NoSchedule}]
          affinity:
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - {weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname}}
- apiVersion: slipway.dev/v1alpha1
  kind: Release
  metadata: {name: 1st, namespace: alice, labels: {team: x}}
  spec:
    input: text
    appType: serving
    rollout: {onFailure: Pause}
    components:
      - name: svc-1st-guest
        domain: alice
        template: {name: app, role: Guest}
        budget: {maxSurge: 25%, maxUnavailable: 25%}
      - name: svc-1st-guest-bob
        workload: {name: svc-1st-guest}
        domain: bob
        template: {name: app, role: Guest, replace: [resources]}
        replicas: 0
        strategy: {rollingUpdate: {maxSurge: 1}}
        budget: {maxSurge: 1, maxUnavailable: 25%}
        resources: {limits: {cpu: "2"}}
      - {name: scorer, domain: bob, template: {name: app, role: host}, budget: {maxSurge: 25%, maxUnavailable: 25%}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}`))
	if err != nil {
		t.Fatal(err)
	}
	wantText, _ := yaml.JSONToYAML(want)
	got, _ := yaml.Marshal(result.Objects)
	if diff := cmp.Diff(string(wantText), string(got)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}

	var lost []string
	for _, l := range result.Losses {
		lost = append(lost, strings.TrimSpace(l.Object.GetName()+" "+l.Field))
		if strings.Contains(l.String(), "hunter2") {
			t.Errorf("a value is in %s", l)
		}
	}
	if diff := cmp.Diff([]string{
		"1st spec.parties[1].template.spec.containers[0].args", "1st spec.parties[1].template.spec.containers[1].args",
		"1st spec.parties[1].template.spec.containers[1].ports", "1st spec.parties[2].newField",
		"1st metadata.labels[kuscia.secretflow/job]", "1st metadata.namespace",
		"1st spec.parties[1].template.spec.containers[2]", "1st", "1st", "1st", "1st",
		"app spec.deployTemplates[0].spec.containers[0].metricProbe", "app spec.image.id", "app spec.image.sign",
		"app spec.deployTemplates[0].spec.restartPolicy", "app spec.deployTemplates[0].spec.containers[0].name",
		"app spec.deployTemplates[0].networkPolicy.ingresses[0].ports[1]",
		"alice spec.authCenter", "bob spec.cert", "bob spec.resourceQuota.podMaxCount", "r",
	}, lost); diff != "" {
		t.Errorf("losses (-want +got)\n%s", diff)
	}
	advice := strings.Join(result.Advice, "\n")
	if !strings.Contains(advice, "needs TOKEN from the Secret slipway-private") {
		t.Errorf("the private values are not named:\n%s", advice)
	}
}

// TestAPartyRunsAsInKuscia looks at the pods that a member gets.
func TestAPartyRunsAsInKuscia(t *testing.T) {
	const (
		own       = "labelSelector: {matchLabels: {app.kubernetes.io/component: d, app.kubernetes.io/instance: d}}"
		required  = "requiredDuringSchedulingIgnoredDuringExecution"
		preferred = "preferredDuringSchedulingIgnoredDuringExecution"
		byZone    = "affinity: {podAntiAffinity: {" + required + ": [{topologyKey: zone, labelSelector: {matchLabels: {a: b}}}]}},"
		none      = "annotations: {kuscia.secretflow/affinity-mode: none}"
	)
	affinity := func(pod corev1.PodSpec) any { return pod.Affinity }
	for name, c := range map[string]struct {
		metadata, party, pod, container string
		part                            func(corev1.PodSpec) any
		want                            string
	}{
		"by default its pods avoid each other": {part: affinity, want: "podAntiAffinity: {" + preferred +
			": [{weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, " + own + "}}]}"},
		"an annotation turns that off": {metadata: none, part: affinity, want: "null"},
		"a selector means its own pods": {
			metadata: none, pod: byZone, part: affinity,
			want: "podAntiAffinity: {" + required + ": [{topologyKey: zone, " + own + "}]}",
		},
		"its affinity replaces the AppImage's": {
			pod: byZone, part: affinity,
			party: "affinity: {podAntiAffinity: {" + preferred + ": [{weight: 1, podAffinityTerm: {topologyKey: rack}}]}}",
			want:  "podAntiAffinity: {" + preferred + ": [{weight: 1, podAffinityTerm: {topologyKey: rack, " + own + "}}]}",
		},
		"its requests replace the AppImage's": {
			container: "resources: {requests: {memory: 1}, limits: {memory: 2}}",
			party:     "containers: [{name: c, resources: {requests: {cpu: 1}}}]",
			part:      func(pod corev1.PodSpec) any { return pod.Containers[0].Resources },
			want:      `{requests: {cpu: "1"}, limits: {memory: "2"}}`,
		},
		"its command is ignored": {
			container: "command: [a]", party: "containers: [{name: c, command: [b]}]",
			part: func(pod corev1.PodSpec) any { return pod.Containers[0].Command }, want: "[a]",
		},
		"the controller's defaults": {
			container: "ports: [{name: p}]",
			part: func(pod corev1.PodSpec) any {
				c := pod.Containers[0]
				return []any{c.ImagePullPolicy, c.TerminationMessagePolicy, c.Lifecycle}
			},
			want: "[IfNotPresent, FallbackToLogsOnError, null]",
		},
		"hidden variables": {
			container: "env: [{name: A, value: a}, {name: INPUT_CONFIG, value: a}, {name: A, value: b}]",
			part:      func(pod corev1.PodSpec) any { return pod.Containers[0].Env[4:] }, want: "[{name: A, value: b}]",
		},
		"relative and whole mounts": {
			container: "workingDir: /w, configVolumeMounts: [{mountPath: ./c/a, subPath: a}, {mountPath: /all}]",
			part: func(pod corev1.PodSpec) any {
				var paths []string
				for _, m := range pod.Containers[0].VolumeMounts {
					paths = append(paths, m.MountPath)
				}
				return paths
			},
			want: "[/w/c/a, /all/a, /all/b]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := run(t, kusciaObject("KusciaDeployment", "name: d, "+c.metadata,
				"initiator: a, parties: [{domainID: a, appImageRef: i, template: {spec: {"+c.party+"}}}]")+
				kusciaObject("AppImage", "name: i", "image: {name: i, tag: latest}, configTemplates: {a: a, b: b}, "+
					"deployTemplates: [{name: d, spec: {"+c.pod+" containers: [{name: c, "+c.container+"}]}}]"))
			if err != nil {
				t.Fatal(err)
			}
			sameYAML(t, c.want, c.part(podOf(t, result)))
		})
	}
}

// podOf renders a result that is a Template and a Release with one party.
func podOf(t *testing.T, result Result) corev1.PodSpec {
	t.Helper()
	template, r := result.Objects[0].(*v1alpha1.Template), result.Objects[1].(*v1alpha1.Release)
	around := render.Surroundings{Templates: map[string]*v1alpha1.Template{template.Name: template}}
	revision, _, err := around.Snapshot(r, nil)
	if err != nil {
		t.Fatal(err)
	}
	catalog := release.NewCatalog("work")
	catalog.Add(revision)
	hosting := render.Hosting{Parties: []payload.Ref{generate.PartyRef(r.Parties()[0])}}
	rendered, err := catalog.Render(catalog.VersionFor(revision.ID, &release.Member{Name: "a"}, hosting))
	if err != nil {
		t.Fatal(err)
	}
	pod, err := object.Convert[corev1.PodTemplateSpec](rendered.Payload.Workloads[0].Template)
	if err != nil {
		t.Fatal(err)
	}
	return pod.Spec
}

func TestBadInputIsRefusedWithItsPlace(t *testing.T) {
	deployment := func(spec string) string { return kusciaObject("KusciaDeployment", "name: d", spec) }
	const party = "{domainID: a, appImageRef: i}"
	for input, want := range map[string]string{
		deployment("parties: [" + party +
			"]"): "in:2: KusciaDeployment d: spec.initiator: is missing",
		deployment("initiator: a"):                            "spec.parties: is empty",
		deployment("initiator: [a]"):                          "spec.initiator must be a string, not a list",
		deployment("initiator: a, parties: [{domainID: A_}]"): `spec.parties[0].domainID: "A_" cannot name a Domain`,
		deployment("initiator: a, parties: [" + party + ", " + party +
			"]"): "spec.parties[1]: an earlier party in a is also named d",
		kusciaObject("AppImage", "name: i",
			"deployTemplates: [{name: d}]"): "spec.deployTemplates[0]: needs a name of its own, and a container",
		kusciaObject("Domain", "name: a", "role: master"):            "spec.role: must be partner",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}": "no kind that can be imported",
	} {
		if result, err := run(t, input); err == nil || !strings.Contains(err.Error(), want) || len(result.Objects) > 0 {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}
