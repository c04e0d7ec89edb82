package convert

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestMilvusCredentialsAreOnlyInSecrets(t *testing.T) {
	for spec, inSecret := range map[string]bool{
		"config: {etcd: {auth: {password: hunter2}}}":                                                                       true,
		"config: {minio: {secretAccessKey: hunter2}}":                                                                       true,
		"config: {pulsar: {authParams: 'token:hunter2'}}, mode: cluster":                                                    true,
		"config: {credential: {one: {value: hunter2}}}":                                                                     true,
		"config: {trace: {urls: ['https://me:hunter2@t.example']}}":                                                         true,
		`config: {trace: {otlp: {headers: '{"Authorization":"Basic hunter2"}'}}}`:                                           true,
		"components: {env: [{name: OTEL_EXPORTER_OTLP_HEADERS, value: Authorization=Bearer hunter2}]}":                      true,
		"components: {env: [{name: ETCDCTL_USER, value: 'root:hunter2'}]}":                                                  true,
		"components: {env: [{name: MILVUS_AUTH, value: 'root:hunter2'}]}":                                                   true,
		"components: {env: [{name: PGPASSWORD, value: hunter2}]}":                                                           true,
		"components: {env: [{name: TOKEN2, value: hunter2}]}":                                                               true,
		"hookConfig: {users: {me: hunter2}}":                                                                                true,
		"dependencies: {etcd: {endpoints: ['me:hunter2@e:1']}}":                                                             true,
		"components: {env: [{name: AZURE_CONNECTION_STRING, value: hunter2}]}":                                              true,
		"components: {standalone: {env: [{name: DSN, value: 'a=b;AccountKey=hunter2'}]}}":                                   true,
		"components: {standalone: {sidecars: [{name: s, image: s, env: [{name: API_KEY, value: hunter2}]}]}}":               true,
		"mode: cluster, components: {proxy: {groups: [{name: a, replicas: 1, extraEnv: [{name: TOKEN, value: hunter2}]}]}}": true,
		"dependencies: {storage: {inCluster: {values: {secretKey: hunter2}}}}":                                              false,
		"config: {kafka: {saslPassword: hunter2}}":                                                                          false,
	} {
		m := importMilvus(t, spec)
		open, _ := json.Marshal([]any{m.release, m.Advice, fmt.Sprint(m.Losses)})
		secrets, _ := json.Marshal(m.Objects[1:])
		if strings.Contains(string(open), "hunter2") || strings.Contains(string(secrets), "hunter2") != inSecret {
			t.Errorf("%s:\nin the open: %s\nin Secrets: %s", spec, open, secrets)
		}
	}
	testMilvus(t, []milvusCase{{
		name: "variables keep their values",
		spec: `config: {etcd: {auth: {password: 1234}}}, components: {env: [{name: PASSWORD, value: a$$b}, {name: TOKEN, value: $(PASSWORD)},
			{name: TOKEN_FILE, value: $(HOME)/t}, {name: URL, value: "db://me:$(PASSWORD)@h"}],
			commands: [sh, -c, 'run --token=$TOKEN --password $(PASSWORD) --v']}`,
		want: map[string]string{
			"standalone/main.env.PASSWORD.valueFrom": "{secretKeyRef: {name: db-milvus-env, key: all.PASSWORD}}",
			"Secret/db-milvus-env.data":              "{all.PASSWORD: YSRi}", // a$b
			"standalone/main.env.TOKEN.value":        "$(PASSWORD)", "standalone/main.env.TOKEN_FILE.value": "$(HOME)/t",
			"standalone/main.env.URL.value": "'db://me:$(PASSWORD)@h'", "ConfigMap/db": "null",
			"standalone.volumes.milvus-config.secret": "{secretName: db-milvus-config}", "config.etcd.auth.password": "1234",
		},
	}})
}

func TestWhatOnlyResemblesACredentialStays(t *testing.T) {
	for _, spec := range []string{
		"config: {proxy: {maxPasswordLength: 72}}",
		"components: {env: [{name: TOKENIZERS_PARALLELISM, value: 'false'}, {name: TOKENIZER, value: bert}]}",
		"components: {env: [{name: ETCDCTL_USER, value: 'root:$(P)'}, {name: USER, value: '1000:1000'}, {name: AUTH, value: none}]}",
		`components: {commands: [sh, -c, 'curl -H "Authorization: Bearer $T" -u "root:$P" h; run -u http://h --user 1:1']}`,
		"components: {commands: [curl, -H, 'Authorization: Bearer $(T)', h]}",
		"components: {volumes: [{name: v, csi: {driver: d, volumeAttributes: {secretProviderClass: vault}}}]}",
	} {
		m := importMilvus(t, spec)
		if len(m.Objects) > 1 {
			t.Errorf("%s: the output has a Secret", spec)
		}
		expectNotes(t, m.Result, "credential")
	}
}

func TestMilvusRefusals(t *testing.T) {
	db := func(spec string) string { return milvusObject("db", spec) }
	cluster := func(components string) string { return db("mode: cluster, components: {" + components + "}") }
	for _, c := range [][2]string{
		{db("mode: clustered"), "spec.mode: must be one of standalone, cluster"},
		{db("components: {imageUpdateMode: soon}"), "spec.components.imageUpdateMode: must be one of"},
		{db("components: {rollingMode: 1}"), "spec.components.rollingMode: must be 2 or 3"},
		{db("dependencies: {msgStreamType: redis}"), "msgStreamType: must be one of"},
		{db("dependencies: {etcd: {external: true}}"), "spec.dependencies.etcd.endpoints: is missing"},
		{db("dependencies: {storage: {external: true}}"), "spec.dependencies.storage.endpoint: is missing"},
		{db("dependencies: {etcd: {inCluster: {values: {replicaCount: many}}}}"), "replicaCount: must be a number"},
		{db("dependencies: {etcd: {inCluster: {chartVersion: v9}}}"), "etcd.inCluster.chartVersion: must be one of"},
		{db("dependencies: {woodpecker: {external: true, quorumBufferPools: [{name: p}]}}"), "quorumBufferPools[0]: needs"},
		{db("config: {minio: hunter2}"), "spec.config.minio: must be a map"},
		{db("config: {minio: {useIAM: true, cloudProvider: azure}}"), "minio.accessKeyID: must name the storage account"},
		{cluster("proxy: {replicas: -2}"), "spec.components.proxy.replicas: must be a count"},
		{cluster("proxy: {replicas: many}"), "spec.components.proxy.replicas must be a number"},
		{cluster("proxy: {serviceType: Headless}"), "spec.components.proxy.serviceType: must be one of"},
		{cluster("proxy: {ingress: {}}"), "spec.components.proxy.ingress.hosts: is missing"},
		{cluster("proxy: {groups: [{name: a}]}"), "spec.components.proxy.groups[0].replicas: is missing"},
		{cluster("proxy: {groups: [{name: a, replicas: 1}, {name: a, replicas: 1}]}"), "groups[1].name: an earlier group"},
		{cluster("dataNode: {initContainers: [{name: config, image: i}]}"), "initContainers[0].name: config is the operator's"},
		{cluster("dataNode: {volumeMounts: [{name: v, mountPath: /v}]}"), "spec.components.dataNode: the Release db would be refused"},
		{cluster("commands: [run, --password, hunter2]"), "spec.components.commands: seems to hold a credential"},
		{cluster("commands: [curl, -H, 'Authorization: Bearer hunter2']"), "spec.components.commands: seems to hold"},
		{cluster("commands: [curl, -u, 'root:hunter2']"), "spec.components.commands: seems to hold"},
		{cluster("commands: [sh, -c, 'etcdctl --user root:hunter2']"), "spec.components.commands: seems to hold"},
		{
			cluster("volumes: [{name: v, csi: {driver: d, volumeAttributes: {password: hunter2}}}]"),
			"spec.components.volumes[0].csi.volumeAttributes.password: seems to hold",
		},
		{cluster("env: [{name: TOKEN, value: $(A)hunter2}]"), "spec.components.env[0].value: looks like a credential"},
		{
			cluster("probes: {livenessProbe: {httpGet: {port: 1, httpHeaders: [{name: Authorization, value: hunter2}]}}}"),
			"spec.components.probes: a probe's header Authorization",
		},
		{
			cluster("") + "---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h}, spec: {maxReplicas: 3, " +
				"scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: db-milvus-querynode-0}}}",
			"point it at db-milvus-querynode",
		},
		{milvusObject("1st", ""), "metadata.name: starts the names"},
		{milvusObject(strings.Repeat("a", 55), ""), "at most 54 characters"},
		{strings.Replace(db(""), "v1beta1", "v1alpha1", 1), "kubectl get milvuses.v1beta1.milvus.io db"},
		{strings.Replace(db(""), "kind: Milvus", "kind: MilvusUpgrade", 1), "only the operator can do"},
		{db("hookConfig: {a: b}") + milvusObject("other", ""), "import this one by itself"},
	} {
		_, err := run(t, c[0])
		if err == nil || !strings.HasPrefix(err.Error(), "in:") || !strings.Contains(err.Error(), c[1]) ||
			strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%sgot %v\nwant one line with %s", c[0], err, c[1])
		}
	}
	if result, err := run(t, db("")+milvusObject("other", "")); err != nil || len(result.Objects) != 2 {
		t.Errorf("two instances with nothing beside them: %d objects, %v", len(result.Objects), err)
	}
}
