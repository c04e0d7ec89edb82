package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/source"
)

func layered(defaults, own string) string {
	return "defaults: {image: app, " + defaults + "}\ncomponents: [{name: api, " + own + "}]\n"
}

// at follows a dotted path, in which "main" is short for a Deployment's first container and "pod" for its pod spec.
func at(v any, path string) any {
	path = strings.NewReplacer("main", "spec.template.spec.containers.0", "pod.", "spec.template.spec.").Replace(path)
	for name := range strings.SplitSeq(path, ".") {
		if list, ok := v.([]any); ok {
			i, _ := strconv.Atoi(name)
			v = list[i]
		} else {
			m, _ := v.(map[string]any)
			v = m[name]
		}
	}
	return v
}

func TestMergeRules(t *testing.T) {
	const port, own = "ports: [{name: p, containerPort: 1}]",
		"{matchLabels: {app.kubernetes.io/instance: shop, app.kubernetes.io/component: api}}"
	const resources = "resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 2}}"
	d := generate.CurrentDefaults()
	timing := fmt.Sprintf("timeoutSeconds: %d, failureThreshold: %d", d.Readiness.TimeoutSeconds,
		d.Readiness.FailureThreshold)
	for _, c := range []struct{ name, defaults, own, path, want string }{
		{"image", "", "image: mine", "main.image", "mine"},
		{"list inherited", "args: [a]", "", "main.args", "[a]"},
		{"list replaced", "args: [a, b]", "args: [c]", "main.args", "[c]"},
		{"list cleared", "args: [a]", "args: []", "main.args", "null"},
		{"text cleared", "serviceAccountName: a", `serviceAccountName: ""`, "pod.serviceAccountName", "null"},
		{"zero", "minReadySeconds: 5", "minReadySeconds: 0", "spec.minReadySeconds", "null"},
		{"env", "env: [{name: A, value: a}, {name: B, value: b}]",
			"env: [{name: C, value: c}, {name: A, valueFrom: {fieldRef: {fieldPath: f}}}]",
			"main.env", "[{name: A, valueFrom: {fieldRef: {fieldPath: f}}}, {name: B, value: b}, {name: C, value: c}]"},
		{"env cleared", "env: [{name: A}]", "env: []", "main.env", "null"},
		{"volume", "volumes: [{name: v, hostPath: {path: /}}]", "volumes: [{name: v, emptyDir: {}}]", "pod.volumes",
			"[{name: v, emptyDir: {}}]"},
		{"map", "nodeSelector: {a: b, c: d, e: f}", `nodeSelector: {a: z, c: "", role: ""}`, "pod.nodeSelector",
			`{a: z, e: f, role: ""}`},
		{"map cleared", "nodeSelector: {a: b}", "nodeSelector: {}", "pod.nodeSelector", "null"},
		{"resources", resources, "resources: {requests: {cpu: 3}, limits: {}}", "main.resources",
			`requests: {cpu: "3", memory: 1Gi}`},
		{"resources cleared", resources, "resources: {}", "main.resources", "null"},
		{"struct", "securityContext: {runAsUser: 1, privileged: true}", "securityContext: {privileged: false}",
			"main.securityContext", "{runAsUser: 1, privileged: false}"},
		{"struct cleared", "podSecurityContext: {fsGroup: 1}", "podSecurityContext: {}", "pod.securityContext", "null"},
		{"sidecar", "sidecars: [{name: s, image: a, env: [{name: A}], resources: {limits: {cpu: 1}}, " +
			"livenessProbe: {grpc: {port: 1}}}]",
			"sidecars: [{name: s, env: [{name: B}], livenessProbe: {}}]", "pod.containers.1",
			`{name: s, image: a, env: [{name: A}, {name: B}], resources: {limits: {cpu: "1"}}}`},
		{"handler", "livenessProbe: {httpGet: {port: 1}, periodSeconds: 9}", "livenessProbe: {exec: {command: [a]}}",
			"main.livenessProbe", "{exec: {command: [a]}, periodSeconds: 9}"},
		{"strategy", "strategy: {rollingUpdate: {maxSurge: 1}}", "strategy: {type: Recreate}", "spec.strategy",
			"type: Recreate"},
		{"health", port + ", health: {port: p, path: /ok}", "readinessProbe: {periodSeconds: 1}", "main.readinessProbe",
			"{httpGet: {port: p, path: /ok}, periodSeconds: 1, " + timing + "}"},
		{"health by TCP", "health: {port: 1, path: /ok}", `health: {path: ""}`, "main.startupProbe.tcpSocket",
			"port: 1"},
		{"probe removed", "health: {port: 1}", "livenessProbe: {}", "main.livenessProbe", "null"},
		{"health cleared", "health: {port: 1}", "health: {}", "main.readinessProbe", "null"},
		{"sleep", port, "", "main.lifecycle.preStop.sleep.seconds", strconv.FormatInt(d.DrainSeconds, 10)},
		{"sleep within grace", port, "terminationGracePeriodSeconds: 4", "main.lifecycle.preStop.sleep.seconds", "2"},
		{"sleep replaced", port, "lifecycle: {preStop: {exec: {command: [a]}}}", "main.lifecycle",
			"preStop: {exec: {command: [a]}}"},
		{"sleep cleared", port, "lifecycle: {}", "main.lifecycle", "null"},
		{"no traffic, no sleep", port, "ports: []", "main.lifecycle", "null"},
		{"all credentials", "credentials: {secret: s}", "", "main.envFrom", "[{secretRef: {name: s}}]"},
		{"some credentials", "credentials: {secret: s, env: {A: a}}", "credentials: {secret: t}", "main.env",
			"[{name: A, valueFrom: {secretKeyRef: {name: t, key: a}}}]"},
		{"tools", "tools: {image: t, path: /bin/, mountPath: /t}", "", "pod.initContainers",
			"[{name: slipway-tools, image: t, command: [cp, -R, /bin/., /slipway-tools], " +
				"volumeMounts: [{name: slipway-tools, mountPath: /slipway-tools}]}]"},
		{"existing claim", "persistence: {mountPath: /d, size: 1Gi}", "persistence: {existingClaim: c}", "pod.volumes",
			"[{name: slipway-data, persistentVolumeClaim: {claimName: c}}]"},
		{"one writer", "", "persistence: {mountPath: /d, size: 1Gi}", "spec.strategy", "type: Recreate"},
		{"many writers", "", "persistence: {mountPath: /d, size: 1Gi, accessModes: [ReadWriteMany]}", "spec.strategy",
			"null"},
		{"own pods",
			"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: k}]}}", "",
			"pod.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.0.labelSelector", own},
		{"config mount", "config: {/etc/a.conf: a}", "", "main.volumeMounts",
			"[{name: slipway-config, mountPath: /etc/a.conf, subPath: a.conf, readOnly: true}]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantYAML(t, at(build(t, layered(c.defaults, c.own), "").first().Manifest.Object, c.path), c.want)
		})
	}
}

func TestConfigFilesMerge(t *testing.T) {
	for _, c := range []struct{ name, file, shared, own, want string }{
		{"YAML", "a.yaml", "# why\na:\n  b: 1.10\n  c: no\n  d: [1, 2]\n  e: 1\n", "a:\n  d: [3]\n  e: null\nf: 010\n",
			"# why\na:\n  b: 1.10\n  c: no\n  d: [3]\nf: 010\n"},
		{"anchors", "a.yml", "a: &x\n  b: 1\nc: *x\n", "c:\n  b: 2\n", "a:\n  b: 1\nc:\n  b: 2\n"},
		{"JSON", "a.json", `{"a": {"b": 1, "c": "2"}}`, `{"a": {"b": 3}}`, `{"a":{"b":3,"c":"2"}}` + "\n"},
		{"other", "a.ini", "a=1", "b=2", "b=2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := build(t, layered(fmt.Sprintf("config: {/%s: %q, /gone: x}", c.file, c.shared),
				fmt.Sprintf(`config: {/%s: %q, /gone: ""}`, c.file, c.own)), "")
			wantYAML(t, r.first().Copies[0].Object["data"], fmt.Sprintf("%s: %q", c.file, c.want))
		})
	}
}

func TestGeneratedObjects(t *testing.T) {
	const ports = "ports: [{name: a, containerPort: 1}, {name: b, containerPort: 2, protocol: UDP}]"
	r := build(t, layered(ports, "service: {type: Headless, ports: [b]}, persistence: {mountPath: /d, size: 1Gi}"), "")
	wantYAML(t, r.object("Service", "api").Manifest.Object["spec"], `{clusterIP: None,
		ports: [{name: b, port: 2, targetPort: b, protocol: UDP}],
  selector: {app.kubernetes.io/instance: shop, app.kubernetes.io/component: api}}`)
	claim := r.object("PersistentVolumeClaim", "api-data")
	wantYAML(t, claim.Manifest.Object["spec"], "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	wantYAML(t, claim.Keep, "true")

	r = build(t,
		layered(ports, "service: {type: None}, persistence: {mountPath: /d, size: 1Gi, deletionPolicy: Delete}"), "")
	if len(r.Payload.Objects) != 1 || r.Payload.Objects[0].Keep {
		t.Errorf("want one claim that is not kept, got %v", r.Payload.Objects)
	}
}

func TestGeneratedComponentsTakePatchesAndHPAs(t *testing.T) {
	r := build(t, layered("health: {port: 1}", "")+override("{name: api, kind: Deployment}",
		"spec: {template: {spec: {containers: [{name: api, livenessProbe: null, "+
			"readinessProbe: {periodSeconds: 99}}]}}}"), hpa("api", "maxReplicas: 3"))
	o := r.first().Manifest.Object
	wantYAML(t, []any{at(o, "main.livenessProbe"), at(o, "main.readinessProbe.periodSeconds"), r.first().External},
		"[null, 99, true]")
}

func TestNamePrefix(t *testing.T) {
	r := build(t, "namePrefix: blue-\n"+layered("ports: [{name: p, containerPort: 1}], health: {port: p}",
		"config: {/a: b}, persistence: {mountPath: /d, size: 1Gi, deletionPolicy: Delete}}, {name: web, after: [api]"),
		deployment("web")+hpa("blue-api", "maxReplicas: 3"))
	var names []string
	for _, o := range r.Payload.Objects {
		names = append(names, fmt.Sprint(o.Manifest.GetKind(), " ", o.Manifest.GetName(), " ", o.Keep))
	}
	wantYAML(t, slices.Sorted(slices.Values(names)),
		"[ConfigMap blue-api-config false, PersistentVolumeClaim blue-api-data false, Service blue-api false]")
	api, web := r.components[0], r.components[1]
	wantYAML(t, []any{api.Name, api.Ref.Name, api.MaxReplicas, web.Ref.Name, web.After[0].Name},
		"[api, blue-api, 3, web, blue-api]")

	promoted, err := r.revision.Content(nil)
	if err != nil {
		t.Fatal(err)
	}
	own := slices.IndexFunc(promoted, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == "Deployment" && o.GetName() == "blue-api"
	})
	for _, o := range []map[string]any{r.first().Manifest.Object, promoted[own].Object} {
		wantYAML(t, []any{
			at(o, "main.name"), at(o, "spec.selector.matchLabels"), at(o, "main.lifecycle.preStop.sleep.seconds"),
			at(o, "pod.volumes.1.persistentVolumeClaim.claimName"),
		}, fmt.Sprintf("[api, {app.kubernetes.io/instance: shop, app.kubernetes.io/component: api}, %d, blue-api-data]",
			generate.CurrentDefaults().DrainSeconds))
	}
}

func TestToolsImageUpdate(t *testing.T) {
	with := func(mode, tools, rest string) result {
		return build(t, layered("tools: {path: /bin, mountPath: /t, image: 'tools:1', "+mode+"}",
			"tools: {"+tools+"}, initContainers: [{name: own, image: 'own:1'}]")+rest, "")
	}
	const deferred = "imageUpdate: Deferred"
	for _, c := range []struct {
		name, mode, tools, rest string
		restarts                bool
	}{
		{"by default", "", "image: 'tools:2'", "", true},
		{"immediate", "imageUpdate: Immediate", "image: 'tools:2'", "", true},
		{"deferred", deferred, "image: 'tools:2'", "", false},
		{"through spec.images", deferred, "image: 'tools:1'", "images: [{name: tools, newTag: '2'}]", false},
		{"with another path", deferred, "image: 'tools:2', path: /sbin", "", true},
		{"with another init image", deferred, "image: 'tools:2'", "images: [{name: own, newTag: '2'}]", true},
		{"with a restart", deferred, "image: 'tools:2'", "restartedAt: '2026-01-01T00:00:00.000000Z'", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			before, after := with(c.mode, "image: 'tools:1'", ""), with(c.mode, c.tools, c.rest)
			wantYAML(t, []any{
				before.first().Hash != after.first().Hash, before.revision.ID != after.revision.ID,
				at(after.first().Template, "spec.initContainers.0.image"),
			}, fmt.Sprintf("[%t, true, 'tools:2']", c.restarts))
		})
	}
}

func TestGeneratedComponentsRefuse(t *testing.T) {
	testRefusals(t, []refusal{
		{"idle prefix", "namePrefix: a-", deployment("web"), "spec.namePrefix: is for generated components"},
		{"long prefix", "namePrefix: " + strings.Repeat("a", 61) + "\n" + layered("ports: [{name: p, containerPort: 1}]", ""),
			"", "spec.components[0].name: with spec.namePrefix, its Service is aaa"},
		{"prefixed clash", "namePrefix: a-\n" + layered("", "args: [a]"), deployment("a-api"),
			"generates Deployment team/a-api, which is also in the manifests"},
		{"typo under a default image", layered("", ""), deployment("apis"),
			`"api" names no workload in the manifests (did you mean "apis"?)`},
		{"settings on a manifest", "components: [{name: web, args: []}]", deployment("web"),
			"spec.components[0].args: is for generated components"},
		{"idle defaults", "defaults: {image: a}", deployment("web"), "spec.defaults: is for generated components"},
		{"no image", "components: [{name: api, args: [a]}]", "", "has no image"},
		{"name", "components: [{name: a.b, image: a}]", "", "spec.components[0].name"},
		{"clash", layered("ports: [{name: p, containerPort: 1}]", ""), manifestOf("v1", "Service", "api", ""),
			"generates Service team/api, which is also in the manifests"},
		{"unnamed port", layered("", "ports: [{containerPort: 1}]"), "", "spec.components[0].ports: port 1"},
		{"health port", layered("health: {port: http}", ""), "", `health.port: api has no port named "http"`},
		{"probe", layered("", "livenessProbe: {periodSeconds: 1}"), "", "livenessProbe: has nothing to probe"},
		{"service", layered("", "service: {type: NodePort}"), "", "service: needs ports"},
		{"selector label", layered("", "podLabels: {app.kubernetes.io/component: x}"), "", "cannot be changed"},
		{"mount", layered("", "volumeMounts: [{name: v, mountPath: /v}]"), "",
			`mounts "v", which is not among the volumes`},
		{"container", layered("", "sidecars: [{name: api, image: a}]"), "", `two containers named "api"`},
		{"relative file", layered("", "config: {a.yaml: x}"), "", "absolute path"},
		{"bad YAML", layered(`config: {/a.yaml: "a: 1"}`, `config: {/a.yaml: "a: ["}`), "",
			`spec.components[0].config["/a.yaml"]: cannot be merged`},
		{"endless alias", layered(`config: {/a.yaml: "a: &x {b: *x}"}`, `config: {/a.yaml: "a: 1"}`), "",
			"cannot be merged"},
		{"no size", layered("", "persistence: {mountPath: /d}"), "", "needs a size"},
		{"existing claim", layered("", "persistence: {mountPath: /d, existingClaim: c, deletionPolicy: Delete}"), "",
			"never deleted"},
		{"tools", layered("", "tools: {image: t}"), "", "spec.components[0].tools"},
	})
}

func TestMilvusExample(t *testing.T) {
	set, err := source.ReadFiles([]string{"../../examples/milvus/release.yaml"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, components, err := Snapshot(set.Release, nil)
	if err != nil {
		t.Fatal(err)
	}
	after := map[string][]string{}
	for _, c := range components {
		for _, ref := range c.After {
			after[c.Name] = append(after[c.Name], ref.Name)
		}
		if c.Pinned != strings.HasSuffix(c.Name, "coord") {
			t.Errorf("%s: only coordinators are single writers", c.Name)
		}
	}
	wantYAML(t, after, `{datacoord: [rootcoord], indexcoord: [datacoord], querycoord: [indexcoord],
  indexnode: [querycoord], querynode: [querycoord], datanode: [querycoord], proxy: [datanode, indexnode, querynode]}`)
}
