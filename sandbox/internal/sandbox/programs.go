package sandbox

import (
	"net"
	"path/filepath"
	"strconv"
	"strings"

	"slipway.dev/slipway/sandbox/internal/egress"
	"slipway.dev/slipway/sandbox/internal/kubebin"
	"slipway.dev/slipway/sandbox/internal/process"
)

// stabilizationPeriods is how many times in a row an autoscaler must want fewer pods. One reading that is taken while
// pods come and go may be too low.
const stabilizationPeriods = 5

const auditPolicyFile = "audit-policy.yaml"

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]
`

func (s *Sandbox) apiServerSpec(cluster Cluster) (process.Spec, error) {
	host, port, err := net.SplitHostPort(cluster.Addr)
	if err != nil {
		return process.Spec{}, err
	}
	args := []string{
		"--bind-address=" + host,
		"--advertise-address=" + host,
		"--secure-port=" + port,
		"--endpoint-reconciler-type=none", // Endpoints refuse a loopback address
		"--etcd-servers=http://" + cluster.EtcdAddr,
		"--etcd-prefix=/" + cluster.Name,
		"--tls-cert-file=" + s.paths.data(cluster.Name, serverCertFile),
		"--tls-private-key-file=" + s.paths.data(cluster.Name, serverKeyFile),
		"--client-ca-file=" + s.paths.data(cluster.Name, caFile),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + s.paths.data(cluster.Name, signingKeyFile),
		"--service-account-signing-key-file=" + s.paths.data(cluster.Name, signingKeyFile),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--egress-selector-config-file=" + s.paths.data(egressConfigFile),
		"--authorization-mode=RBAC",
		"--allow-privileged",
		"--disable-admission-plugins=TaintNodesByCondition", // no node controller runs to lift the taint
		"--enable-priority-and-fairness=false",
	}
	if s.Audit {
		args = append(args,
			"--audit-policy-file="+s.paths.data(cluster.Name, auditPolicyFile),
			"--audit-log-path="+s.paths.auditLog(cluster.Name),
			"--audit-log-maxsize=100000", // megabytes: a rotation would spoil a count
		)
	}
	return process.Spec{
		Name: cluster.Name,
		Path: filepath.Join(s.KubeBin, kubebin.APIServer),
		Args: args,
		// The egress selector must see the real target, and not the address of another proxy.
		Env: append(egress.ProxyEnv(""), s.gcEnv()),
	}, nil
}

func (s *Sandbox) companionSpecs(cluster Cluster) []process.Spec {
	controllers := s.kubeClientSpec(cluster.controllersName(), kubebin.ControllerManager,
		"--controllers="+strings.Join(controllersOf(cluster), ","),
		"--service-account-private-key-file="+s.paths.data(cluster.Name, signingKeyFile),
		"--root-ca-file="+s.paths.data(cluster.Name, caFile),
		"--horizontal-pod-autoscaler-sync-period="+s.HPAPeriod.String(),
		"--horizontal-pod-autoscaler-downscale-stabilization="+(stabilizationPeriods*s.HPAPeriod).String(),
		"--horizontal-pod-autoscaler-tolerance=0",                      // so one load gives one count, whatever the count was before
		"--flex-volume-plugin-dir="+s.paths.data(cluster.Name, "flex"), // it would create a folder under /usr
	)
	if cluster.OwnNodes {
		return []process.Spec{controllers, s.kubeClientSpec(cluster.schedulerName(), kubebin.Scheduler)}
	}
	if cluster.isHub() {
		return []process.Spec{controllers}
	}
	nodes := process.Spec{Name: cluster.nodesName(), Path: s.self, Args: []string{
		"nodes", "--kubeconfig", s.paths.companionKubeconfig(cluster.nodesName()),
		"--count", strconv.Itoa(s.Nodes), "--pod-start", s.PodStart.String(),
	}}
	return []process.Spec{controllers, s.kubeClientSpec(cluster.schedulerName(), kubebin.Scheduler), nodes}
}

func (s *Sandbox) kubeClientSpec(name, program string, args ...string) process.Spec {
	return process.Spec{Name: name, Path: filepath.Join(s.KubeBin, program), Env: []string{s.gcEnv()}, Args: append(args,
		"--kubeconfig="+s.paths.companionKubeconfig(name),
		"--leader-elect=false",
		"--secure-port=0",
		// At the default rates, a benchmark would measure these clients.
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
	)}
}

func (s *Sandbox) gcEnv() string { return "GOGC=" + strconv.Itoa(s.GCPercent) }

func controllersOf(cluster Cluster) []string {
	everywhere := []string{
		"clusterrole-aggregation-controller",
		"garbage-collector-controller",
		"namespace-controller",
		"persistentvolumeclaim-protection-controller",
		"resourcequota-controller",
		"root-ca-certificate-publisher-controller",
		"serviceaccount-controller",
		"serviceaccount-token-controller",
	}
	if cluster.isHub() && !cluster.OwnNodes {
		return everywhere
	}
	return append(everywhere,
		"cronjob-controller",
		"daemonset-controller",
		"deployment-controller",
		"disruption-controller",
		"endpointslice-controller",
		"ephemeral-volume-controller",
		"horizontal-pod-autoscaler-controller",
		"job-controller",
		"persistentvolume-binder-controller",
		"persistentvolume-protection-controller",
		"pod-garbage-collector-controller",
		"replicaset-controller",
		"statefulset-controller",
		"ttl-after-finished-controller",
	)
}
