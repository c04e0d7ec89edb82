package convert

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

// milvusConfig is the files that the operator's start script merges into those of the image.
type milvusConfig struct {
	meta  metav1.ObjectMeta
	user  map[string]any
	files map[string]string
	// secret is true if the files may hold a credential.
	secret bool
}

func milvusCoordinators() []string {
	return []string{"rootCoord", "dataCoord", "indexCoord", "queryCoord"}
}

func (m *milvus) config(servers milvusServers) milvusConfig {
	c := milvusConfig{
		meta: metav1.ObjectMeta{Name: m.GetName(), Labels: m.labels()}, user: m.userConfig(servers),
		files: map[string]string{},
	}
	// A hook's config is a plugin's own, and usually lists its API keys.
	c.secret = holdsCredential("", c.user) || len(m.spec.HookConfig) > 0
	if c.secret {
		c.meta.Name = m.serviceName() + "-config"
	}
	if ptr.Deref(m.spec.Components.UpdateConfigMapOnly, true) {
		c.meta.Annotations = map[string]string{v1alpha1.AnnotationReload: "true"}
	}
	if active := m.spec.Components.ActiveConfigMap; active != "" && active != c.meta.Name {
		m.lose("spec.components.activeConfigMap", "pods read %s, which is made from spec.config", c.meta.Name)
	}
	for file, content := range map[string]map[string]any{"user.yaml": c.user, "hook.yaml": m.spec.HookConfig} {
		if len(content) > 0 {
			text, _ := yaml.Marshal(content) // It was decoded from JSON.
			c.files[file] = string(text)
		}
	}
	return c
}

// userConfig returns spec.config over the names that keep instances apart, and under the dependencies' addresses.
func (m *milvus) userConfig(servers milvusServers) map[string]any {
	w := milvusConfigWriter{source: m.source, config: runtime.DeepCopyJSON(m.spec.Config)}
	if w.config == nil {
		w.config = map[string]any{}
	}
	for _, key := range []string{"etcd.rootPath", "minio.bucketName", "msgChannel.chanNamePrefix.cluster"} {
		w.fill(key, m.GetName())
	}
	// Blank keys displace those that the image comes with. The real ones reach Milvus as variables.
	w.fill("minio.accessKeyID", "")
	w.fill("minio.secretAccessKey", "")
	w.set("etcd.endpoints", servers.etcd)
	w.set("minio.address", servers.storage.host)
	w.set("minio.port", int64(servers.storage.port))
	m.configureQueue(w, servers)
	if m.rolling {
		for _, coordinator := range milvusCoordinators() {
			w.set(coordinator+".enableActiveStandby", true)
		}
	}

	// The start script would wait forever: it takes the storage account from this file, and not from a variable.
	if minio := object.Map(w.config, "minio"); minio["useIAM"] == true && minio["cloudProvider"] == "azure" &&
		minio["accessKeyID"] == "" && servers.storageSecret != "" {
		m.refuse("spec.config.minio.accessKeyID", "must name the storage account, since no Secret is copied into the config")
	}
	return w.config
}

func (m *milvus) configureQueue(w milvusConfigWriter, servers milvusServers) {
	d := m.spec.Dependencies
	switch d.MsgStreamType {
	case "custom":
		return
	case "pulsar":
		w.set("pulsar.address", servers.pulsar.host)
		w.set("pulsar.port", int64(servers.pulsar.port))
	case "kafka":
		w.set("kafka.brokerList", servers.kafka)
		if servers.kafkaCA {
			w.set("kafka.ssl.enabled", true)
			w.set("kafka.ssl.tlsCaCert", kafkaCAPath+"/"+kafkaCAKey)
		}
	case "rocksmq":
		w.fill("rocksmq", map[string]any{})
	case "woodpecker":
		if d.Woodpecker.External {
			pools, _ := json.Marshal(d.Woodpecker.Pools) // Strings always encode.
			w.set("woodpecker.storage.type", "service")
			w.set("woodpecker.client.quorum.quorumBufferPools", string(pools))
		}
	}
	w.set("mq.type", d.MsgStreamType)
	w.set("messageQueue", d.MsgStreamType)
	// An older Milvus takes the first queue that has a section.
	for _, queue := range []string{"pulsar", "kafka", "rocksmq"} {
		if _, written := w.config[queue]; written && !slices.Contains([]string{queue, "natsmq"}, d.MsgStreamType) {
			delete(w.config, queue)
			m.lose("spec.config."+queue, "the message queue is %s", d.MsgStreamType)
		}
	}
}

// milvusConfigWriter sets dotted keys in a copy of spec.config.
type milvusConfigWriter struct {
	source
	config map[string]any
}

// section returns the map that holds a key, and the key's last part.
func (w milvusConfigWriter) section(key string) (map[string]any, string) {
	parts := strings.Split(key, ".")
	section := w.config
	for i, part := range parts[:len(parts)-1] {
		if _, isMap := section[part].(map[string]any); !isMap && section[part] != nil {
			w.refuse("spec.config."+strings.Join(parts[:i+1], "."), "must be a map")
		}
		section = object.EnsureMap(section, part)
	}
	return section, parts[len(parts)-1]
}

// fill sets a key that the user has not.
func (w milvusConfigWriter) fill(key string, value any) {
	if section, name := w.section(key); section[name] == nil {
		section[name] = value
	}
}

// set overwrites a key.
func (w milvusConfigWriter) set(key string, value any) {
	if list, ok := value.([]string); ok {
		value, _ = object.Convert[[]any](list)
	}
	section, name := w.section(key)
	if written := section[name]; written != nil && !reflect.DeepEqual(written, value) {
		w.lose("spec.config."+key, "follows from the rest of the spec, and is overwritten, as under the operator")
	}
	section[name] = value
}

func (c milvusConfig) hasStandby(coordinator string) bool {
	return object.Value(c.user, coordinator, "enableActiveStandby") == true
}

func (c milvusConfig) objects() []runtime.Object {
	if c.secret {
		return []runtime.Object{&corev1.Secret{TypeMeta: coreType("Secret"), ObjectMeta: c.meta, StringData: c.files}}
	}
	return []runtime.Object{&corev1.ConfigMap{TypeMeta: coreType("ConfigMap"), ObjectMeta: c.meta, Data: c.files}}
}

// volume is mounted as a directory, so that Milvus sees a change while it runs.
func (c milvusConfig) volume() corev1.VolumeSource {
	if c.secret {
		return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: c.meta.Name}}
	}
	return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		LocalObjectReference: corev1.LocalObjectReference{Name: c.meta.Name},
	}}
}
