package convert

import (
	"fmt"
	"strings"
	"testing"
)

func TestMilvusOrder(t *testing.T) {
	const cluster, old = "mode: cluster, components: ", "image: 'milvus:v2.5.4', "
	const tail = " querynode<%s datanode<querynode proxy<datanode"
	modern := "mixcoord streamingnode<mixcoord" + fmt.Sprintf(tail, "streamingnode")
	mixed := "indexnode mixcoord<indexnode" + fmt.Sprintf(tail, "mixcoord")
	for spec, want := range map[string]string{
		"":                                     "Forward standalone",
		"components: {" + old + "}":            "None standalone",
		"components: {cdc: {}}":                "Forward cdc standalone<cdc",
		cluster + "{}":                         "Forward " + modern,
		cluster + "{rootCoord: {}}":            "Forward " + modern,
		cluster + "{image: 'r:5000/m:2.10'}":   "Forward " + modern,
		cluster + "{image: 'm:master-1'}":      "Forward " + modern,
		cluster + "{image: 'm:v2.6.0-rc1'}":    "Forward " + modern,
		cluster + "{image: m, version: 3.0.1}": "Forward " + modern,
		cluster + "{image: 'm:latest'}":        "Forward " + mixed,
		cluster + "{" + old + "}":              "Forward " + mixed,

		cluster + "{" + old + "mixCoord: {}, rootCoord: {}}":             "Forward " + mixed,
		cluster + "{" + old + "streamingNode: {}, streamingMode: false}": "Forward " + mixed,
		cluster + "{" + old + "streamingMode: true}":                     "Forward " + modern + " indexnode",
		cluster + "{standalone: {replicas: 1}}":                          "Forward " + modern + " standalone",
		cluster + "{imageUpdateMode: all}":                               "None " + modern,
		cluster + "{imageUpdateMode: force}":                             "None " + modern,
		cluster + "{enableRollingUpdate: false}":                         "None " + modern,
		cluster + "{imageUpdateMode: rollingDowngrade, cdc: {}}":         "Reverse " + modern + " cdc<proxy",
		cluster + "{" + old + "queryCoord: {}}": "Forward indexnode rootcoord<indexnode datacoord<rootcoord " +
			"indexcoord<datacoord querycoord<indexcoord" + fmt.Sprintf(tail, "querycoord"),
		cluster + "{dataNode: {groups: [{name: a, replicas: 1}, {name: b, replicas: 1}]}}": "Forward mixcoord " +
			"streamingnode<mixcoord querynode<streamingnode datanode-a<querynode datanode-b<querynode " +
			"proxy<datanode-a,datanode-b",
	} {
		release := importMilvus(t, spec).release
		got := string(release.Spec.Rollout.Order)
		for _, c := range release.Spec.Components {
			got += " " + strings.TrimSuffix(c.Name+"<"+strings.Join(c.After, ","), "<")
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", spec, got, want)
		}
	}
}

func TestMilvusUpdates(t *testing.T) {
	const rolling = "{type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"
	const strategy, recreate = ".spec.strategy", "{type: Recreate}"
	hpa := "---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h}, spec: {maxReplicas: 3, " +
		"scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: db-milvus-proxy}}}\n"
	testMilvus(t, []milvusCase{
		{name: "defaults", want: map[string]string{
			"Deployment/db-milvus-standalone" + strategy:           rolling,
			"Deployment/db-milvus-standalone.spec.minReadySeconds": "30",
			"release.rollout":   "{order: Forward, onFailure: Pause, deadline: 720h0m0s}",
			"release.budget":    "{maxSurge: 1, maxUnavailable: 0}",
			"release.placement": "{maxMembers: 1, failover: {policy: Never}}",
			"release.namespace": "ai", "config.queryCoord.enableActiveStandby": "true",
		}},
		{
			name: "a queue in files", spec: "components: {enableRollingUpdate: true}, dependencies: {msgStreamType: natsmq}",
			want: map[string]string{"Deployment/db-milvus-standalone" + strategy: recreate, "config.rootCoord": "null"},
			lost: []string{"components.enableRollingUpdate"},
		},
		{
			name: "one standby", spec: `mode: cluster, config: {dataCoord: {enableActiveStandby: true}},
				components: {image: "m:2.4.1", enableRollingUpdate: false, rootCoord: {}}`,
			want: map[string]string{
				"Deployment/db-milvus-rootcoord" + strategy: recreate, "Deployment/db-milvus-datacoord" + strategy: rolling,
				"Deployment/db-milvus-proxy" + strategy: rolling, "Deployment/db-milvus-proxy.spec.minReadySeconds": "null",
			},
		},
		{
			name: "force", spec: "components: {imageUpdateMode: force, enableRollingUpdate: false}",
			want: map[string]string{
				"release.budget": "{maxSurge: 100%, maxUnavailable: 100%}",
				"Deployment/db-milvus-standalone" + strategy + ".rollingUpdate": "{maxSurge: 100%, maxUnavailable: 100%}",
			},
			lost: []string{"components.imageUpdateMode"},
		},
		{
			name: "counts", others: hpa,
			spec: "mode: cluster, components: {queryNode: {replicas: -1}, dataNode: {replicas: 0, paused: true}, proxy: {replicas: 2}}",
			want: map[string]string{
				"release.components.querynode.scaling": "External", "release.components.querynode.replicas": "null",
				"release.components.datanode.replicas": "0", "release.components.datanode.paused": "true",
				"release.components.mixcoord.replicas": "1", "release.components.proxy.replicas": "null",
			},
			lost: []string{"components.proxy.replicas"},
		},
		{
			name: "the operator's own ways",
			spec: "components: {enableManualMode: true, rollingMode: 3, dummyImage: d, activeConfigMap: c, proxy: {}, new: 1}",
			want: map[string]string{"release.components.standalone.scaling": "External"},
			lost: []string{
				"components.activeConfigMap", "components.dummyImage", "components.enableManualMode", "components.new",
				"components.proxy", "components.rollingMode",
			},
		},
		{
			name: "as the operator stores it",
			spec: `mode: cluster, hookConfig: null, config: {rootCoord: {enableActiveStandby: true}},
				components: {paused: false, probes: null, rollingMode: 2, metricInterval: "", streamingMode: true,
					standalone: {replicas: 0, serviceType: ClusterIP, paused: false}},
				dependencies: {customMsgStream: null, kafka: {}, tei: {}, pulsar: {endpoint: "db-pulsar-proxy.ai:6650"},
					rocksmq: {persistence: {persistentVolumeClaim: {spec: null}}},
					storage: {type: MinIO, endpoint: "db-minio.ai:9000", secretRef: db-minio, inCluster: {deletionPolicy: Retain}}}`,
			want: map[string]string{"standalone": "null"},
		},
		{
			name: "roles that do not run", spec: "mode: cluster, components: {indexNode: {}, dataCoord: {}, standalone: {port: 1}}",
			lost: []string{"components.dataCoord", "components.indexNode", "components.standalone"},
		},
	})
}

func TestWhatRestartsMilvus(t *testing.T) {
	for _, c := range []struct {
		mode, change string
		restarts     bool
	}{
		{"components: {", "toolImage: new}", false},
		{"components: {updateToolImage: true, ", "toolImage: new}", true},
		{"components: {}, config: {", "log: {level: debug}}", false},
		{"components: {updateConfigMapOnly: false}, config: {", "log: {level: debug}}", true},
		{"config: {etcd: {auth: {password: a}}, ", "log: {level: debug}}", false},
		{"components: {", "image: 'milvus:v2.6.12'}", true},
	} {
		before, after := importMilvus(t, c.mode+"}"), importMilvus(t, c.mode+c.change)
		if restarts := before.hashes["standalone"] != after.hashes["standalone"]; restarts != c.restarts {
			t.Errorf("%s%s: restarts is %t", c.mode, c.change, restarts)
		}
	}
}

func TestMilvusPods(t *testing.T) {
	const tcp = "tcpSocket: {port: 9091}"
	testMilvus(t, []milvusCase{
		{name: "defaults", spec: "mode: cluster", want: map[string]string{
			"mixcoord/main.args":      "[/milvus/tools/run.sh, milvus, run, mixture, -rootcoord, -querycoord, -datacoord, -indexcoord]",
			"datanode/main.args":      "[/milvus/tools/run.sh, milvus, run, datanode]",
			"datanode/main.lifecycle": "null", "proxy/main.lifecycle": `{preStop: {exec: {command: [sleep, "30"]}}}`,
			"proxy/main.name": "proxy", "proxy/main.imagePullPolicy": "IfNotPresent",
			"proxy/main.startupProbe":           "{" + tcp + ", periodSeconds: 10, timeoutSeconds: 3, failureThreshold: 18}",
			"proxy/main.livenessProbe":          "{" + tcp + ", periodSeconds: 15, timeoutSeconds: 10, failureThreshold: 3}",
			"proxy/main.readinessProbe.httpGet": "{path: /healthz, port: 9091}",
			"proxy/main.volumeMounts": `[{name: milvus-config, mountPath: /milvus/configs/operator, readOnly: true},
				{name: slipway-tools, mountPath: /milvus/tools}]`,
			"proxy/main.env.CACHE_SIZE.valueFrom": "{resourceFieldRef: {resource: limits.memory, divisor: 1Gi}}",
			"proxy.terminationGracePeriodSeconds": "2592000", "Service/db-milvus-proxy": "null",
			"release.defaults.image": milvusImage, "release.components.proxy.image": "null",
		}},
		{
			name: "a component's own settings replace the shared ones",
			spec: `mode: cluster, components: {image: "m:2.6.1", resources: {limits: {cpu: 1, memory: 1Gi}},
				nodeSelector: {a: b}, securityContext: {runAsUser: 1}, imagePullSecrets: [{name: a}], schedulerName: s,
				probes: {startupProbe: {grpc: {port: 1}}}, volumes: [{name: a, emptyDir: {}}], serviceAccountName: sa,
				tolerations: [{key: a, operator: Exists}], priorityClassName: p, runWithSubProcess: true,
				queryNode: {image: own, resources: {requests: {cpu: 2}}, nodeSelector: {c: d}, imagePullSecrets: [{name: b}],
					securityContext: {runAsGroup: 2}, probes: {livenessProbe: {grpc: {port: 2}}}, volumes: [], tolerations: [],
					commands: [own], imagePullPolicy: Always}}`,
			want: map[string]string{
				"querynode/main.image": "own", "proxy/main.image": "'m:2.6.1'", "release.defaults.image": "'m:2.6.1'",
				"querynode/main.resources": `{requests: {cpu: "2"}}`, "proxy/main.resources": `{limits: {cpu: "1", memory: 1Gi}}`,
				"querynode.nodeSelector": "{c: d}", "proxy.nodeSelector": "{a: b}",
				"querynode/main.securityContext": "{runAsGroup: 2}", "querynode.imagePullSecrets": "[{name: b}]",
				"querynode/main.livenessProbe": "{grpc: {port: 2}}", "querynode/main.startupProbe.tcpSocket": "{port: 9091}",
				"proxy/main.startupProbe": "{grpc: {port: 1}}", "querynode.volumes.a": "null", "proxy.volumes.a.emptyDir": "{}",
				"querynode.tolerations.0.key": "a", "querynode.schedulerName": "s", "querynode.serviceAccountName": "sa",
				"querynode.priorityClassName": "p", "querynode/main.imagePullPolicy": "Always",
				"querynode/main.args": "[/milvus/tools/run.sh, own, --run-with-subprocess]",
			},
		},
		{
			name: "what is merged",
			spec: `components: {env: [{name: A, value: a}, {name: B, value: b}], podAnnotations: {k: shared},
				volumes: [{name: v, emptyDir: {}}], volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /b}],
				runAsNonRoot: true, hostNetwork: true, podLabels: {app.kubernetes.io/component: x},
				standalone: {env: [{name: B, value: own}], podAnnotations: {k: own, l: own}, dnsPolicy: Default,
					volumeMounts: [{name: _remove, mountPath: /a}], initContainers: [{name: i, image: i}],
					sidecars: [{name: s, image: s, volumeMounts: [{name: tools, mountPath: /t}]}]}}`,
			want: map[string]string{
				"standalone/main.env.A.value": "a", "standalone/main.env.B.value": "own",
				"standalone/main.volumeMounts.0": "{name: v, mountPath: /b}", "standalone.initContainers.1.name": "i",
				"standalone.containers.s.volumeMounts.0.name": "slipway-tools",
				"standalone.securityContext":                  "{runAsNonRoot: true, runAsUser: 1000}",
				"standalone.hostNetwork":                      "true", "standalone.dnsPolicy": "Default",
				"Deployment/db-milvus-standalone.spec.template.metadata.annotations": "{k: shared, l: own}",
			},
		},
		{
			name: "groups",
			spec: `mode: cluster, components: {nodeSelector: {a: b}, proxy: {replicas: 5, groups: [{name: a, replicas: 2},
				{name: b, replicas: 3, nodeSelector: {}, labels: {z: b}, annotations: {q: r}, extraEnv: [{name: Z, value: b}]}]}}`,
			want: map[string]string{
				"release.components.proxy-b.replicas": "3", "proxy-a.nodeSelector": "{a: b}", "proxy-b.nodeSelector": "null",
				"proxy-b/main.env.Z.value": "b", "proxy-a/main.env.Z": "null", "proxy-b/main.args.3": "proxy",
				"Deployment/db-milvus-proxy-b.metadata.labels.z": "b", "Deployment/db-milvus-proxy-b.metadata.annotations": "{q: r}",
				"release.components.proxy-b.podLabels": `{z: b, app.kubernetes.io/name: milvus, milvus.io/service: "true",
					milvus.io/deployment-group: b, milvus.io/instance: db}`,
			},
			lost: []string{"components.proxy.groups", "components.proxy.replicas"},
		},
		{
			name: "selectors",
			spec: `components: {topologySpreadConstraints: [{topologyKey: k, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}],
				standalone: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: k,
					labelSelector: {matchLabels: {app.kubernetes.io/managed-by: milvus-operator}}}]}}}}`,
			lost: []string{"components.standalone.affinity", "components.topologySpreadConstraints"},
		},
	})
}

func TestMilvusObjects(t *testing.T) {
	const service = "Service/db-milvus."
	persistence := func(fields string) string {
		return "dependencies: {msgStreamType: rocksmq, rocksmq: {persistence: {" + fields + "}}}"
	}
	testMilvus(t, []milvusCase{
		{name: "defaults", want: map[string]string{
			service + "spec": `{type: ClusterIP, ports: [{name: milvus, port: 19530, targetPort: milvus},
				{name: metrics, port: 9091, targetPort: metrics}],
				selector: {milvus.io/instance: db, milvus.io/service: "true"}}`,
			"standalone.volumes.milvus-data.emptyDir": "{}", "PodMonitor/db": "null",
			"standalone/main.volumeMounts.milvus-data.mountPath": "/var/lib/milvus",
		}},
		{
			name: "exposed",
			spec: `mode: cluster, components: {targetPortType: integer, metricLabels: {a: b}, proxy: {serviceType: NodePort, port: 1,
				serviceRestfulPort: 2, serviceLabels: {l: m}, serviceAnnotations: {a: b},
				sidecars: [{name: s, image: s, ports: [{name: side, containerPort: 3}]}],
				ingress: {hosts: [a.example], ingressClassName: c, tlsSecretRefs: {s: [a.example]}, annotations: {a: b}}}}`,
			want: map[string]string{
				service + "spec.ports": `[{name: milvus, port: 1, targetPort: 1}, {name: restful, port: 2, targetPort: 2},
					{name: metrics, port: 9091, targetPort: 9091}, {name: side, port: 3, targetPort: 3}]`,
				service + "spec.type": "NodePort", service + "metadata.labels.l": "m", service + "metadata.annotations": "{a: b}",
				"proxy/main.ports.restful.containerPort": "2", "Ingress/db-milvus.metadata.annotations": "{a: b}",
				"Ingress/db-milvus.spec": `{ingressClassName: c, tls: [{secretName: s, hosts: [a.example]}], rules: [{host: a.example,
					http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: db-milvus, port: {number: 1}}}}]}}]}`,
				"PodMonitor/db.spec.podMetricsEndpoints": `[{port: metrics, path: /metrics, honorLabels: true, interval: 30s,
					metricRelabelings: [{action: replace, targetLabel: a, replacement: b}]}]`,
			},
		},
		{name: "no metrics", spec: "components: {disableMetric: true, metricInterval: 1s}", want: map[string]string{"PodMonitor/db": "null"}},
		{
			name: "a new claim",
			spec: persistence("enabled: true, pvcDeletion: true, persistentVolumeClaim: {labels: {a: b}, spec: {storageClassName: c}}"),
			want: map[string]string{
				"PersistentVolumeClaim/db-data.spec":                   "{storageClassName: c, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}",
				"PersistentVolumeClaim/db-data.metadata.labels":        "{a: b}",
				"standalone.volumes.milvus-data.persistentVolumeClaim": "{claimName: db-data}",
			},
			lost: []string{"dependencies.rocksmq.persistence.pvcDeletion"},
		},
		{
			name: "an existing claim", spec: persistence("enabled: true, persistentVolumeClaim: {existingClaim: old}"),
			want: map[string]string{
				"PersistentVolumeClaim/db-data": "null", "standalone.volumes.milvus-data.persistentVolumeClaim": "{claimName: old}",
			},
		},
		{
			name: "a claim that is off", spec: persistence("persistentVolumeClaim: {existingClaim: old}"),
			want: map[string]string{"standalone.volumes.milvus-data.emptyDir": "{}"},
			lost: []string{"dependencies.rocksmq.persistence"},
		},
	})
}

func TestMilvusDependencies(t *testing.T) {
	const kafka = "dependencies: {msgStreamType: kafka, kafka: {external: true, brokerList: ['k:1'], secretRef: k}}"
	testMilvus(t, []milvusCase{
		{
			name: "installed by the operator",
			spec: `mode: cluster, dependencies: {tei: {enabled: true}, pulsar: {endpoint: "p:1", inCluster: {chartVersion: pulsar-v2}},
				etcd: {inCluster: {values: {replicaCount: 2}, deletionPolicy: Delete, pvcDeletion: true}}}`,
			want: map[string]string{
				"config.etcd":   `{rootPath: db, endpoints: ["db-etcd-0.db-etcd-headless.ai:2379", "db-etcd-1.db-etcd-headless.ai:2379"]}`,
				"config.minio":  `{address: db-minio.ai, port: 9000, bucketName: db, accessKeyID: "", secretAccessKey: ""}`,
				"config.pulsar": "{address: db-pulsar-proxy.ai, port: 6650}", "config.mq.type": "pulsar",
				"config.msgChannel.chanNamePrefix.cluster": "db", "config.messageQueue": "pulsar",
				"proxy/main.env.MINIO_SECRET_ACCESS_KEY.valueFrom": "{secretKeyRef: {name: db-minio, key: secretkey}}",
			},
			lost: []string{
				"dependencies.etcd.inCluster.deletionPolicy", "dependencies.etcd.inCluster.pvcDeletion",
				"dependencies.etcd.inCluster.values", "dependencies.pulsar.endpoint",
			},
			advice: []string{
				"etcd 8.12.0 (replicaCount: 2) as the Helm release db-etcd", "pulsar 2.7.8 as the Helm release db-pulsar",
				"MinIO at db-minio.ai:9000", "a Secret db-minio", "mode: distributed", "tei 1.6.0",
			},
		},
		{
			name: "external",
			spec: `config: {etcd: {rootPath: r}, minio: {useSSL: true, address: a}, kafka: {a: b}, big: 12345678901234, f: 0.5},
				dependencies: {msgStreamType: pulsar, pulsar: {external: true, endpoint: "[::1]:2"}, natsmq: {persistence: {enabled: true}},
				etcd: {external: true, endpoints: ["e:1"]}, storage: {external: true, endpoint: s3.example, type: S3, secretRef: s}}`,
			want: map[string]string{
				"config.etcd": `{rootPath: r, endpoints: ["e:1"]}`, "config.pulsar": `{address: "::1", port: 2}`,
				"config.minio.address": "s3.example", "config.minio.port": "443", "config.kafka": "null",
				"config.big": "12345678901234", "config.f": "0.5",
				"standalone/main.env.MINIO_PORT.value": `"443"`, "standalone.volumes.milvus-data": "null",
			},
			lost:   []string{"config.kafka", "config.minio.address", "dependencies.natsmq", "dependencies.storage.type"},
			advice: []string{"provide a Secret s with the keys accesskey and secretkey"},
		},
		{
			name: "Kafka with its Secret", spec: kafka,
			others: "---\n{apiVersion: v1, kind: Secret, metadata: {name: k}, stringData: {ca.pem: c, username: u, password: p}}",
			want: map[string]string{
				"config.kafka": `{brokerList: ["k:1"], ssl: {enabled: true, tlsCaCert: /milvus/configs/kafka-ca/ca.pem}}`,
				"standalone/main.env.KAFKA_SASLPASSWORD.valueFrom": "{secretKeyRef: {name: k, key: password}}",
				"standalone.volumes.kafka-ca.secret.items":         "[{key: ca.pem, path: ca.pem}]",
			},
		},
		{
			name: "Kafka without it", spec: kafka, want: map[string]string{"config.kafka.ssl": "null"},
			lost: []string{"dependencies.kafka.secretRef"},
		},
		{
			name: "woodpecker as a service",
			spec: "dependencies: {woodpecker: {external: true, quorumBufferPools: [{name: p, seeds: ['w:1']}]}}",
			want: map[string]string{
				"config.woodpecker":              `{storage: {type: service}, client: {quorum: {quorumBufferPools: '[{"name":"p","seeds":["w:1"]}]'}}}`,
				"standalone.volumes.milvus-data": "null",
			},
		},
		{
			name: "a custom queue", spec: "config: {pulsar: {a: b}}, dependencies: {msgStreamType: custom, customMsgStream: {a: b}}",
			want: map[string]string{"config.mq": "null", "config.pulsar": "{a: b}"},
			lost: []string{"dependencies.customMsgStream"},
		},
	})
}
