package convert

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func appImageWith(spec, container string) string {
	return kusciaObject("AppImage", "name: i", "image: {name: i, tag: v1}, "+spec+
		" deployTemplates: [{name: d, spec: {containers: [{name: c, "+container+"}]}}]")
}

func deploymentWith(spec string) string {
	return kusciaObject("KusciaDeployment", "name: d", "initiator: a, parties: [{domainID: a, appImageRef: i}], "+spec)
}

// expectNotes wants one note about a subject for each of some texts, and a password in no note.
func expectNotes(t *testing.T, result Result, subject string, want ...string) {
	t.Helper()
	notes := slices.DeleteFunc(slices.Clone(result.Advice), func(note string) bool { return !strings.Contains(note, subject) })
	missing := func(text string) bool { return !strings.Contains(strings.Join(notes, "\n"), text) }
	if len(notes) != len(want) || slices.ContainsFunc(want, missing) {
		t.Errorf("got %q\nwant %q", notes, want)
	}
	if all := fmt.Sprint(result.Advice, result.Losses); strings.Contains(all, "hunter2") {
		t.Errorf("a note has the password: %s", all)
	}
}

func mustRun(t *testing.T, input string) Result {
	t.Helper()
	result, err := run(t, input)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestCopiedCredentialsAreListed(t *testing.T) {
	const container = "AppImage i: spec.deployTemplates[0].spec.containers[0]."
	analysed := func(args, own, provider string) string {
		return argo("Rollout", "web", webPods+", strategy: {canary: {steps: [{setWeight: 10}, "+
			"{analysis: {templates: [{templateName: ok}], args: ["+args+"]}}]}}") +
			argo("AnalysisTemplate", "ok", "args: ["+own+"], metrics: [{name: m, successCondition: result > 0, provider: "+provider+"}]")
	}
	const query = `{prometheus: {query: 'up{k="{{args.api-token}}"}'}}`
	for name, c := range map[string]struct {
		input string
		want  []string
	}{
		"an input":   {deploymentWith(`inputConfig: '{"db":{"password":"hunter2"}}'`), []string{"in:2: KusciaDeployment d: spec.inputConfig: "}},
		"a variable": {appImageWith("", "env: [{name: A, value: b}, {name: DB_PASSWORD, value: hunter2}]"), []string{container + "env[1].value: "}},
		"a command":  {appImageWith("", "args: [--password, hunter2]"), []string{container + "args: "}},
		"config templates": {
			appImageWith(`configTemplates: {a: "mysql://root:hunter2@db/x", b: "password: hunter2", c: 'token = "hunter2"'},`, ""),
			[]string{"spec.configTemplates.a: ", "spec.configTemplates.b: ", "spec.configTemplates.c: "},
		},
		"a broken config template": {
			appImageWith(`configTemplates: {a: "{{ password=hunter2"},`, ""), []string{"spec.configTemplates.a: "},
		},
		"references alone": {
			appImageWith(`configTemplates: {a: '{"password":"{{.P}}","db":"db://me:{{.P}}@h","token":null,"to":"me@h"}'},`,
				"env: [{name: P, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: TOKEN, value: $(P)}], args: [--token=$TOKEN]"), nil,
		},
		"an argument": {
			analysed("{name: api-token, value: hunter2}", "{name: api-token}", query),
			[]string{"Rollout web: spec.strategy.canary.steps[1].analysis.args[0]: "},
		},
		"an argument's default":    {analysed("", "{name: api-token, value: hunter2}", query), []string{"AnalysisTemplate ok: spec.args[0]: "}},
		"what is not carried over": {analysed("{name: token, value: hunter2}", "", "{prometheus: {query: up, address: 'http://a:hunter2@h'}}"), nil},
		"a step's header": {
			kruise("v1beta1", webRef+", strategy: {canary: {trafficRoutings: [{service: web, gateway: {httpRouteName: web}}], "+
				"steps: [{replicas: 1, matches: [{headers: [{name: X-Token, value: hunter2}]}]}]}}") +
				webDeployment + service("web") + route("{name: web, port: 80}"),
			[]string{"spec.strategy.canary.steps[0].matches[0].headers[0].value: "},
		},
		"an annotation": {
			milvusObject("db", "components: {image: 'm:v2.6.1@sha256:"+strings.Repeat("a", 64)+"', podAnnotations: {a.example/token: hunter2}}"),
			[]string{"spec.components.podAnnotations.a.example/token: "},
		},
	} {
		t.Run(name, func(t *testing.T) { expectNotes(t, mustRun(t, c.input), "seems to hold a credential", c.want...) })
	}
}

func TestObjectsBesideTheReleaseAreForSlipwayApply(t *testing.T) {
	const subject = "for `slipway apply` only"
	expectNotes(t, mustRun(t, argo("Rollout", "web", webPods+", strategy: {canary: {}}")+service("web")), subject, "(Deployment, Service)")
	expectNotes(t, mustRun(t, milvusObject("db", "hookConfig: {a: b}")), subject, "(Secret)")
	expectNotes(t, mustRun(t, milvusObject("db", "")), subject)
	expectNotes(t, mustRun(t, deploymentWith("")+appImageWith("", "")+kusciaObject("Domain", "name: a", "")), subject)
}

func TestMilvusNotesSayWhereThingsGo(t *testing.T) {
	result := mustRun(t, milvusObject("db", "dependencies: {storage: {external: true, endpoint: 's:1', secretRef: s3}}"))
	expectNotes(t, result, "Secret s3", "in the member, or in the files given to `slipway apply`")
	expectNotes(t, result, "spec.placement.selector", "new, empty claim")
	expectNotes(t, mustRun(t, milvusObject("db", "")), "Secret db-minio", "in the member, or in the files given to `slipway apply`")
}

func TestImpossibleNamesAreListed(t *testing.T) {
	storage := func(secret string) string {
		return milvusObject("db", "config: {a: {secretName: B}}, "+
			"dependencies: {storage: {external: true, endpoint: 's:1', secretRef: '"+secret+"'}}")
	}
	for input, want := range map[string][]string{
		storage("<hunter2>"): {"in:2: Milvus ai/db: spec.dependencies.storage.secretRef: "},
		storage("s3.keys"):   nil,
		milvusObject("db", "dependencies: {msgStreamType: kafka, kafka: {secretRef: <hunter2>}}"): {"kafka.secretRef: "},
		milvusObject("db", "components: {imagePullSecrets: [{name: A_}], volumes: [{name: v, secret: {secretName: <s>}}], "+
			"standalone: {ingress: {hosts: [h], tlsSecretRefs: {<s>: [h]}}}}"): {
			"imagePullSecrets[0].name: ", "volumes[0].secret.secretName: ", "ingress.tlsSecretRefs: ",
		},
		appImageWith("", "envFrom: [{configMapRef: {name: <c>}}]"): {"containers[0].envFrom[0].configMapRef.name: "},
		kruise("v1beta1", webRef+", strategy: {canary: {steps: [{replicas: 1}]}}") +
			strings.Replace(webDeployment, "containers:", "imagePullSecrets: [{name: <s>}], containers:", 1): {
			"Deployment web: spec.template.spec.imagePullSecrets[0].name: ",
		},
	} {
		result, err := convertText(t, input)
		if err != nil {
			t.Fatal(err)
		}
		expectNotes(t, result, "cannot be a Kubernetes name", want...)
	}
}
