package convert

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/object"
)

const milvusDependenciesPath = "spec.dependencies."

// milvusServers say where an instance finds its dependencies.
type milvusServers struct {
	etcd, kafka     []string
	storage, pulsar milvusAddress
	// storageSecret and kafkaSecret name Secrets with credentials, and kafkaCA says that the second has a certificate too.
	storageSecret, kafkaSecret string
	kafkaCA                    bool
	// queue is nil unless the message queue keeps files in the pods.
	queue *milvusQueue
}

type milvusAddress struct {
	host string
	port int
}

// servers resolves the dependencies, and says what to provide in place of those that the operator installs.
func (m *milvus) servers() milvusServers {
	d := &m.spec.Dependencies
	s := milvusServers{etcd: m.etcd()}
	s.storage, s.storageSecret = m.storage()
	switch d.MsgStreamType {
	case "pulsar":
		s.pulsar = m.pulsar()
	case "kafka":
		s.kafka, s.kafkaSecret, s.kafkaCA = m.kafka(), d.Kafka.SecretRef, m.hasKafkaCA()
	case "rocksmq":
		s.queue = &d.RocksMQ
	case "natsmq":
		s.queue = &d.NatsMQ
	case "woodpecker":
		s.queue = m.woodpecker()
	}
	written := map[string]bool{
		"pulsar": isSet(d.Pulsar), "kafka": isSet(d.Kafka), "woodpecker": isSet(d.Woodpecker),
		"rocksmq": isSet(d.RocksMQ), "natsmq": isSet(d.NatsMQ),
	}
	for _, queue := range slices.Sorted(maps.Keys(written)) {
		if written[queue] && queue != d.MsgStreamType {
			m.lose(milvusDependenciesPath+queue, "the message queue is %s", d.MsgStreamType)
		}
	}
	if len(d.CustomMsgStream) > 0 {
		m.lose(milvusDependenciesPath+"customMsgStream", "is for a controller of your own, which reads the Milvus")
	}
	if d.TEI.Enabled {
		m.provide("tei", d.TEI.InCluster, "tei", "the text embeddings server", "tei 1.6.0")
	} else if d.TEI.InCluster != nil {
		m.lose(milvusDependenciesPath+"tei.inCluster", "tei is not enabled")
	}
	return s
}

// local returns the address of a Service that is named after the instance.
func (m *milvus) local(suffix string, port int) string {
	host := strings.TrimSuffix(m.GetName()+"-"+suffix+"."+m.GetNamespace(), ".")
	return net.JoinHostPort(host, strconv.Itoa(port))
}

// provide tells the user to install what the operator would have. A chart's values may hold passwords.
func (m *milvus) provide(field string, own *milvusChart, release, what, chart string) {
	m.c.advise("provide %s. The operator installs the chart %s as the Helm release %s-%s, and starts Milvus once that is ready",
		what, chart, m.GetName(), release)
	if own == nil {
		return
	}
	path := milvusDependenciesPath + field + ".inCluster."
	if len(own.Values) > 0 {
		m.lose(path+"values", "give them to the chart %s", chart)
	}
	if own.DeletionPolicy == "Delete" {
		m.lose(path+"deletionPolicy", "it is no part of the Release, and outlives it")
	}
	if own.PVCDeletion {
		m.lose(path+"pvcDeletion", "its claims are no part of the Release, and outlive it")
	}
}

// external checks a dependency that the user runs.
func (m *milvus) external(field string, d milvusDependency, addressField string, given bool) {
	if !given {
		m.refuse(milvusDependenciesPath+field+"."+addressField, "is missing, and an external %s needs it", field)
	}
	if d.InCluster != nil {
		m.lose(milvusDependenciesPath+field+".inCluster", "%s is external", field)
	}
}

// replaced lists a value that the operator overwrites for a dependency that it installs.
func (m *milvus) replaced(field, written, used string) {
	if written != "" && written != used {
		m.lose(milvusDependenciesPath+field, "without external: true it is %s, as under the operator", used)
	}
}

// chartOf picks one of a dependency's two charts. The first is the default.
func (m *milvus) chartOf(field string, own *milvusChart, versions, charts [2]string) string {
	var version string
	if own != nil {
		version = own.ChartVersion
	}
	m.choose(milvusDependenciesPath+field+".inCluster.chartVersion", &version, versions[:]...)
	return charts[max(slices.Index(versions[:], version), 0)]
}

// address splits an endpoint, which may leave its port out.
func (m *milvus) address(field, endpoint string, defaultPort int) milvusAddress {
	host, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		host, port = endpoint, strconv.Itoa(defaultPort)
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || strings.Contains(endpoint, "/") {
		m.lose(milvusDependenciesPath+field+".endpoint",
			"is not host:port, so Milvus gets what the operator would make of it, with the port %d", defaultPort)
		return milvusAddress{host, defaultPort}
	}
	return milvusAddress{host, int(number)}
}

func (m *milvus) etcd() []string {
	e := m.spec.Dependencies.Etcd
	if e.External {
		m.external("etcd", e.milvusDependency, "endpoints", len(e.Endpoints) > 0)
		return e.Endpoints
	}
	const mostMembers = 100
	count := int64(1)
	if m.clustered() {
		count = 3
	}
	if e.InCluster != nil && e.InCluster.Values["replicaCount"] != nil {
		count, _ = e.InCluster.Values["replicaCount"].(int64)
	}
	endpoints, where := e.Endpoints, "the addresses in "+milvusDependenciesPath+"etcd.endpoints"
	switch {
	case len(endpoints) > 0:
	case count < 1 || count > mostMembers:
		m.refuse(milvusDependenciesPath+"etcd.inCluster.values.replicaCount", "must be a number from 1 to %d", mostMembers)
	default:
		for i := range count {
			endpoints = append(endpoints, m.local(fmt.Sprintf("etcd-%d.%s-etcd-headless", i, m.GetName()), 2379))
		}
		where = strings.Join(endpoints, ", ")
	}
	chart := m.chartOf("etcd", e.InCluster, [2]string{"etcd-v8", "etcd-v6"}, [2]string{"etcd 8.12.0", "etcd 6.3.3"})
	m.provide("etcd", e.InCluster, "etcd", "etcd at "+where, fmt.Sprintf("%s (replicaCount: %d)", chart, count))
	return endpoints
}

func (m *milvus) storage() (address milvusAddress, secret string) {
	s := m.spec.Dependencies.Storage
	const onlyTheOperator = "only the operator's health check reads it: Milvus goes by spec.config.minio"
	if len(s.SSL) > 0 {
		m.lose(milvusDependenciesPath+"storage.ssl", onlyTheOperator)
	}
	if s.Type != "MinIO" {
		m.lose(milvusDependenciesPath+"storage.type", onlyTheOperator)
	}
	if s.External {
		m.external("storage", s.milvusDependency, "endpoint", s.Endpoint != "")
		m.needSecret(s.SecretRef, "accesskey and secretkey")
		port := 80
		if object.Value(m.spec.Config, "minio", "useSSL") == true {
			port = 443
		}
		return m.address("storage", s.Endpoint, port), s.SecretRef
	}
	endpoint, secret := m.local("minio", 9000), m.GetName()+"-minio"
	m.replaced("storage.endpoint", s.Endpoint, endpoint)
	m.replaced("storage.secretRef", s.SecretRef, secret)
	mode := "standalone"
	if m.clustered() {
		mode = "distributed"
	}
	if s.InCluster != nil {
		mode = cmp.Or(object.String(s.InCluster.Values, "mode"), mode)
	}
	m.provide("storage", s.InCluster, "minio", "MinIO at "+endpoint, "minio 8.0.17 (mode: "+mode+")")
	m.needSecret(secret, "accesskey and secretkey")
	return m.address("storage", endpoint, 0), secret
}

func (m *milvus) pulsar() milvusAddress {
	p := m.spec.Dependencies.Pulsar
	if p.External {
		m.external("pulsar", p.milvusDependency, "endpoint", p.Endpoint != "")
		return m.address("pulsar", p.Endpoint, 80)
	}
	endpoint := m.local("pulsar-proxy", 6650)
	m.replaced("pulsar.endpoint", p.Endpoint, endpoint)
	m.provide("pulsar", p.InCluster, "pulsar", "Pulsar at "+endpoint,
		m.chartOf("pulsar", p.InCluster, [2]string{"pulsar-v3", "pulsar-v2"}, [2]string{"pulsar 3.3.0", "pulsar 2.7.8"}))
	return m.address("pulsar", endpoint, 0)
}

func (m *milvus) kafka() []string {
	k := m.spec.Dependencies.Kafka
	if k.External {
		m.external("kafka", k.milvusDependency, "brokerList", len(k.BrokerList) > 0)
		return k.BrokerList
	}
	broker := m.local("kafka", 9092)
	m.replaced("kafka.brokerList", strings.Join(k.BrokerList, ","), broker)
	m.provide("kafka", k.InCluster, "kafka", "Kafka at "+broker, "kafka 15.5.1")
	return []string{broker}
}

// hasKafkaCA looks into the Secret as the operator does, which it can only if the input has that.
func (m *milvus) hasKafkaCA() bool {
	name := m.spec.Dependencies.Kafka.SecretRef
	secret := m.needSecret(name, "username and password")
	if secret != nil {
		return object.String(secret.Object, "data", kafkaCAKey)+object.String(secret.Object, "stringData", kafkaCAKey) != ""
	}
	if name != "" {
		m.lose(milvusDependenciesPath+"kafka.secretRef", "the input lacks that Secret, so a %s in it does not turn TLS on, "+
			"and a change to it restarts no pod: import the two together", kafkaCAKey)
	}
	return false
}

// needSecret returns a Secret of the input, or else asks for it.
func (m *milvus) needSecret(name, keys string) *unstructured.Unstructured {
	secret := m.find(func(o *unstructured.Unstructured) bool {
		return object.KindOf(o) == object.KindSecret && o.GetName() == name
	})
	if secret == nil && name != "" {
		if !isName(name) {
			name = "under a valid name,"
		}
		m.c.advise("provide a Secret %s with the keys %s, in the member, or in the files given to `slipway apply`", name, keys)
	}
	return secret
}

func (m *milvus) woodpecker() *milvusQueue {
	const path = milvusDependenciesPath + "woodpecker."
	w := &m.spec.Dependencies.Woodpecker
	if !w.External {
		if len(w.Pools) > 0 {
			m.lose(path+"quorumBufferPools", "woodpecker is not external")
		}
		return &w.milvusQueue
	}
	m.external("woodpecker", milvusDependency{}, "quorumBufferPools", len(w.Pools) > 0)
	for i, pool := range w.Pools {
		if pool.Name == "" || len(pool.Seeds) == 0 {
			m.refuse(index(path+"quorumBufferPools", i), "needs a name and seeds")
		}
	}
	if isSet(w.Persistence) {
		m.lose(path+"persistence", "woodpecker is external")
	}
	return nil
}
