package convert

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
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
        settings: {workingDir: /w, args: [run], sidecars: [{name: side, resources: {}}]}
- apiVersion: slipway.dev/v1alpha1
  kind: Release
  metadata: {name: 1st, namespace: alice, labels: {team: x}}
  spec:
    input: text
    appType: serving
    components:
      - {name: svc-1st-guest, domain: alice, template: {name: app, role: Guest}}
      - name: svc-1st-guest-bob
        workload: {name: svc-1st-guest}
        domain: bob
        template: {name: app, role: Guest}
        replicas: 0
        strategy: {rollingUpdate: {maxSurge: 1}}
        budget: {maxSurge: 1}
        resources: {limits: {cpu: "2"}}
        sidecars: [{name: side, args: [-v], resources: {}}]
      - {name: scorer, domain: bob, template: {name: app, role: host}}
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
		"1st spec.parties[2].newField", "1st metadata.labels[kuscia.secretflow/job]", "1st metadata.namespace",
		"1st spec.parties[1].template.spec.containers[1].ports", "1st spec.parties[1].template.spec.containers[2]",
		"app spec.deployTemplates[0].spec.containers[0].metricProbe", "app spec.image.sign", "app spec.image.id",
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
	around := render.Surroundings{
		Templates: map[string]*v1alpha1.Template{"app": result.Objects[2].(*v1alpha1.Template)},
	}
	if _, _, err := around.Snapshot(result.Objects[3].(*v1alpha1.Release), nil); err != nil {
		t.Errorf("the Release is refused: %v", err)
	}
}

func TestBadInputIsRefusedWithItsPlace(t *testing.T) {
	deployment := func(spec string) string { return kusciaObject("KusciaDeployment", "name: d", spec) }
	const party = "{domainID: a, appImageRef: i}"
	for input, want := range map[string]string{
		deployment("parties: [" + party +
			"]"): "in:2: KusciaDeployment d: spec.initiator: is missing",
		deployment("initiator: a"):                            "spec.parties: is empty",
		deployment("initiator: [a]"):                          "spec.initiator: found array, expected string",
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
