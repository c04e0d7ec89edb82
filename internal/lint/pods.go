package lint

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/podspec"
)

// workloadFindings returns the findings that apply wherever a workload runs. included names the payload's objects.
func workloadFindings(w *payload.Workload, pod corev1.PodSpec, included map[string]bool) []finding {
	if w.Config != nil {
		// The member renders this Secret itself.
		pod.Volumes = slices.DeleteFunc(slices.Clone(pod.Volumes), func(v corev1.Volume) bool {
			return v.Secret != nil && v.Secret.SecretName+"-"+w.Hash == w.Config.Secret
		})
	}
	found := podFindings(w.Manifest, pod, included)
	name := object.IDOf(w.Manifest)
	if w.Ref.Kind == payload.Job {
		return found
	}
	hasProbe := func(c corev1.Container) bool { return c.ReadinessProbe != nil }
	if !slices.ContainsFunc(podspec.Containers(pod), hasProbe) {
		found = append(found, finding{
			ReasonNoReadinessProbe,
			name,
			"has no readiness probe, so a pod counts toward the floor as soon as it starts",
		})
	}
	if w.Ref.Kind == payload.StatefulSet || (w.SingleWriter && podspec.WrittenClaim(pod) != "") ||
		slices.ContainsFunc(pod.Containers, isDataStore) {
		found = append(found, finding{ReasonRunsPerMember, name,
			"looks like a data store, and each member would have its own data; " +
				"`placement: {maxMembers: 1}` keeps it in one"})
	}
	return found
}

func cronJobFindings(o *unstructured.Unstructured, included map[string]bool) []finding {
	spec := typed[batchv1.CronJob](o).Spec
	found := podFindings(o, spec.JobTemplate.Spec.Template.Spec, included)
	if !ptr.Deref(spec.Suspend, false) {
		found = append(found, finding{
			ReasonRunsPerMember,
			object.IDOf(o),
			"would run once in each member; as a component with `placement: {mode: Split}` it runs in one",
		})
	}
	return found
}

func podFindings(owner *unstructured.Unstructured, pod corev1.PodSpec, included map[string]bool) (found []finding) {
	name := object.IDOf(owner)
	needs := func(kind, target string, optional *bool) {
		// Kubernetes publishes kube-root-ca.crt in every namespace.
		if ptr.Deref(optional, false) || included[kind+" "+owner.GetNamespace()+"/"+target] ||
			target == "kube-root-ca.crt" {
			return
		}
		found = append(found, missing(owner, kind, target))
	}
	for _, c := range podspec.Containers(pod) {
		if hasFloatingTag(c.Image) {
			found = append(found, finding{ReasonFloatingTag, name, fmt.Sprintf(
				"runs %s, whose tag floats: members may run different code, and a rollback does not bring the old back",
				c.Image)})
		}
		for _, env := range c.Env {
			from := cmp.Or(env.ValueFrom, &corev1.EnvVarSource{})
			if ref := from.SecretKeyRef; ref != nil {
				needs("Secret", ref.Name, ref.Optional)
			} else if ref := from.ConfigMapKeyRef; ref != nil {
				needs("ConfigMap", ref.Name, ref.Optional)
			}
		}
		for _, from := range c.EnvFrom {
			if ref := from.SecretRef; ref != nil {
				needs("Secret", ref.Name, ref.Optional)
			} else if ref := from.ConfigMapRef; ref != nil {
				needs("ConfigMap", ref.Name, ref.Optional)
			}
		}
	}
	for _, v := range pod.Volumes {
		if ref := v.Secret; ref != nil {
			needs("Secret", ref.SecretName, ref.Optional)
		} else if ref := v.ConfigMap; ref != nil {
			needs("ConfigMap", ref.Name, ref.Optional)
		} else if v.CSI != nil && v.CSI.NodePublishSecretRef != nil {
			needs("Secret", v.CSI.NodePublishSecretRef.Name, nil)
		}
		for _, source := range cmp.Or(v.Projected, &corev1.ProjectedVolumeSource{}).Sources {
			if ref := source.Secret; ref != nil {
				needs("Secret", ref.Name, ref.Optional)
			} else if ref := source.ConfigMap; ref != nil {
				needs("ConfigMap", ref.Name, ref.Optional)
			}
		}
	}
	for _, ref := range pod.ImagePullSecrets {
		needs("Secret", ref.Name, nil)
	}
	return found
}

func missing(owner *unstructured.Unstructured, kind, name string) finding {
	reason := map[string]string{"Secret": ReasonMissingSecret, "ConfigMap": ReasonMissingConfigMap}[kind]
	return finding{
		reason,
		object.IDOf(owner),
		fmt.Sprintf("needs the %s %s, which is not among the manifests: each member must have it", kind, name),
	}
}

// hasFloatingTag reports whether an image has no digest, and a tag that has no digit or contains `latest`.
func hasFloatingTag(image string) bool {
	_, tag, _ := strings.Cut(path.Base(image), ":")
	return !strings.Contains(image, "@") && (!strings.ContainsAny(tag, "0123456789") || strings.Contains(tag, "latest"))
}

func isDataStore(c corev1.Container) bool {
	name, _, _ := strings.Cut(path.Base(c.Image), ":")
	name, _, _ = strings.Cut(name, "@")
	return slices.Contains([]string{
		"cassandra", "clickhouse-server", "cockroach", "couchdb", "elasticsearch", "etcd", "influxdb", "kafka",
		"mariadb", "minio",
		"mongo", "mongodb", "mysql", "neo4j", "opensearch", "postgres", "postgresql", "rabbitmq", "redis",
		"valkey", "zookeeper",
	}, name)
}
