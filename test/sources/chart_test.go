package sources

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/source/sourcetest"
	"slipway.dev/slipway/test/app"
	"slipway.dev/slipway/test/fleet"
)

// database keeps a generated password by lookup, and restarts its pods when that changes.
var database = files{
	"values.yaml": "tag: '1'\nlicence: ''\ncurrency: USD\n",
	"templates/all.yaml": `{{- $found := lookup "v1" "Secret" .Release.Namespace "db" }}
{{- $password := dig "data" "password" (randAlphaNum 16 | b64enc) $found }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data: {password: {{ $password | quote }}}
---
` + deployment("{{ .Values.tag }}", "{{ sha256sum $password }}", "{{ .Values.licence }}", "{{ .Values.currency }}"),
}

func deployment(tag, checksum, licence, currency string) string {
	return strings.NewReplacer("TAG", tag, "CHECKSUM", checksum, "$1", licence, "$2", currency).Replace(`apiVersion: apps/v1
kind: Deployment
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}, annotations: {checksum: "CHECKSUM"}}
    spec:
      containers:
        - name: db
          image: "example.com/db:TAG"
          env: [{name: LICENCE, value: "$1"}, {name: CURRENCY, value: "$2"}]
`)
}

func writeChart(t *testing.T, version string, content files) string {
	return sourcetest.Chart("db", version, content).Write(t, t.TempDir())
}

// withChart runs apply or plan on a Release document and a chart.
func withChart(t *testing.T, a *app.App, code int, verb, spec, chart string, flags ...string) fleet.Result {
	t.Helper()
	if verb == "apply" {
		flags = append(flags, "--wait", "--timeout", "4m")
	}
	result := sandbox.Slipway(t, a.Input(spec), append([]string{verb, "-f", "-", "--chart", chart}, flags...)...)
	if result.Code != code {
		t.Fatalf("%s: want exit code %d, got %s", verb, code, result)
	}
	return result
}

func passwordIn(t *testing.T, a *app.App, member int) string {
	t.Helper()
	secret, err := sandbox.Members[member].Client.CoreV1().Secrets(a.Name).Get(t.Context(), "db", metav1.GetOptions{})
	must(t, err)
	return string(secret.Data["password"])
}

func envIn(t *testing.T, a *app.App, member, variable int) string {
	t.Helper()
	d, err := sandbox.Members[member].Client.AppsV1().Deployments(a.Name).Get(t.Context(), "db", metav1.GetOptions{})
	must(t, err)
	return d.Spec.Template.Spec.Containers[0].Env[variable].Value
}

func TestAGeneratedPasswordLasts(t *testing.T) {
	t.Parallel()
	a, first := newApp(t, "password"), writeChart(t, "1.0.0", database)
	const spec = "placement: {selector: {matchLabels: {env: production}}}"
	withChart(t, a, done, "apply", spec, first)
	password := passwordIn(t, a, 1)
	kept := func(after string) {
		t.Helper()
		expect(t, "passwords after "+after, []string{passwordIn(t, a, 1), passwordIn(t, a, 2)}, []string{password, password})
	}
	expect(t, "its length", len(password), 16)

	a.Pods.Mark()
	must(t, lacking(withChart(t, a, done, "plan", spec, first, "-o", "json").Stdout, `"changed": false`))
	must(t, lacking(withChart(t, a, done, "apply", spec, first).Stdout, "unchanged"))
	withChart(t, a, done, "apply", spec, writeChart(t, "1.0.1", database))
	expect(t, "pods of the same content", started(a), nil)
	kept("a second apply")

	withChart(t, a, done, "apply", spec, writeChart(t, "2.0.0", database), "--set", "tag=2")
	expect(t, "pods of an upgrade", started(a), []string{"db:2"})
	kept("an upgrade")
	a.Do(done, "rollback", "--wait", "--timeout", "4m")
	expect(t, "pods", running(a), map[string]int{"member-2 db:1": 1, "member-3 db:1": 1})
	kept("a rollback")
}

func TestValuesForEachMemberAndFromSecrets(t *testing.T) {
	t.Parallel()
	a, chart := newApp(t, "values"), writeChart(t, "1.0.0", database)
	const spec = "manifests: {substitute: true}\noverrides:\n" +
		"  - {selector: {matchLabels: {region: eu}}, values: {currency: 'EUR in ${member.name}'}}"
	values := filepath.Join(files{"v.yaml": "licence: first-secret-key"}.Write(t, t.TempDir()), "v.yaml")
	shown := withChart(t, a, done, "apply", spec, chart, "--values", values).String()
	expect(t, "currencies", []string{envIn(t, a, 0, 1), envIn(t, a, 1, 1), envIn(t, a, 2, 1)},
		[]string{"EUR in member-1", "EUR in member-2", "USD"})
	expect(t, "the licence", envIn(t, a, 2, 0), "first-secret-key")
	expect(t, "the password of other values", passwordIn(t, a, 0), passwordIn(t, a, 2))

	plan := withChart(t, a, done, "plan", spec, chart, "--set", "licence=second-secret-key").String()
	must(t, lacking(plan, "(hidden 1)", "(hidden 2)"))
	shown += plan + a.Do(done, "status", "-o", "yaml").Stdout
	logs, _ := filepath.Glob(filepath.Join(sandbox.Dir, "[ac]*.log"))
	expect(t, "there are logs", len(logs) > 0, true)
	for _, log := range logs {
		text, err := os.ReadFile(log)
		must(t, err)
		shown += string(text)
	}
	if strings.Contains(shown, "secret-key") {
		t.Fatalf("a value from a Secret is shown:\n%s", shown)
	}

	must(t, lacking(sandbox.Slipway(t, "", "set", "image", a.Name, "example.com/bd:2").Stderr, "example.com/db:1"))
	sandbox.MustSlipway(t, "", "set", "image", a.Name, "example.com/db=example.com/db:2", "--wait", "--timeout", "4m")
	expect(t, "pods", running(a), map[string]int{"member-1 db:2": 1, "member-2 db:2": 1, "member-3 db:2": 1})
	expect(t, "the licence", envIn(t, a, 2, 0), "first-secret-key")
}

func TestAMemberWithOtherValuesJoinsAroundARollback(t *testing.T) {
	t.Parallel()
	a, chart := newApp(t, "late"), writeChart(t, "1.0.0", database)
	const spec = "placement: {selector: {matchLabels: {late: 'yes'}}}\noverrides:\n" +
		"  - {selector: {matchLabels: {region: us}}, values: {currency: USD-us}}\n" +
		"  - {selector: {matchLabels: {plan: gold}}, values: {licence: gold}}"
	label(t, "member-1", `"late":"yes"`)
	withChart(t, a, done, "apply", spec, chart)
	first := statusOf(t, a).StableRevision
	withChart(t, a, done, "apply", spec, chart, "--set", "tag=2")
	a.Do(done, "rollback", "--wait", "--timeout", "4m")

	label(t, "member-3", `"late":"yes"`)
	await(t, "pods", map[string]int{"member-1 db:1": 1, "member-3 db:1": 1}, func() map[string]int { return running(a) })
	expect(t, "its values and password", []string{envIn(t, a, 2, 1), passwordIn(t, a, 2)}, []string{"USD-us", passwordIn(t, a, 0)})
	a.Do(done, "retry", "--wait", "--timeout", "4m")
	a.Do(done, "rollback", "--wait", "--timeout", "4m")
	expect(t, "pods", running(a), map[string]int{"member-1 db:1": 1, "member-3 db:1": 1})

	// No revision has been rendered with both overrides.
	withChart(t, a, done, "apply", spec, chart, "--set", "tag=3")
	label(t, "member-3", `"plan":"gold"`)
	await(t, "its licence", "gold", func() string { return envIn(t, a, 2, 0) })
	wait(a, done)
	must(t, lacking(a.Do(failed, "rollback", "--to", first, "--wait", "--timeout", "4m").Stderr, "member-3 stays"))
	await(t, "pods", map[string]int{"member-1 db:1": 1, "member-3 db:3": 1}, func() map[string]int { return running(a) })
	withChart(t, a, done, "apply", spec, chart, "--set", "tag=1")
	expect(t, "pods", running(a), map[string]int{"member-1 db:1": 1, "member-3 db:1": 1})
}

func TestAnEditOfValuesRollsOutAlsoAfterAFailure(t *testing.T) {
	t.Parallel()
	a := newApp(t, "edited")
	setTag := func(tag string) {
		putSecret(t, "edited-values", map[string]string{"values.yaml": "tag: '" + tag + "'"})
	}
	setTag("1")
	withChart(t, a, done, "apply", inStaging+"\nrollout: {deadline: 10s}\noverrides: [{valuesFrom: [{secret: {name: edited-values}}]}]",
		writeChart(t, "1.0.0", database))
	setTag("2-broken")
	wait(a, failed)
	setTag("3")
	wait(a, done)
	expect(t, "pods", running(a), map[string]int{"member-1 db:3": 1})
}

func TestAChartsHooksKeepTheirOccasions(t *testing.T) {
	t.Parallel()
	hook := func(name, event string) string {
		return strings.Replace(job(name, "{{ .Values.tag }}"), "metadata: {", "metadata: {annotations: {helm.sh/hook: "+event+"}, ", 1)
	}
	a, chart := newApp(t, "hooks"), writeChart(t, "1.0.0", files{
		"templates/web.yaml":     app.Deployment("web", "v{{ substr 0 1 (toString .Values.tag) }}", 1),
		"templates/migrate.yaml": hook("migrate", "pre-upgrade"), "templates/wipe.yaml": hook("wipe", "pre-delete"),
		"templates/test.yaml": hook("test-{{ randAlpha 5 | lower }}", "test"),
	})
	withChart(t, a, done, "apply", inStaging, chart, "--set", "tag=1")
	withChart(t, a, failed, "apply", inStaging, chart, "--set", "tag=2-broken")
	withChart(t, a, done, "apply", inStaging, chart, "--set", "tag=3")
	a.Do(done, "delete")
	expect(t, "pods", started(a), []string{"web:v1", "migrate:2-broken", "migrate:3", "web:v3"})
}

// installAsHelm leaves in a member what `helm install` would, with a chart that makes up a licence too.
func installAsHelm(t *testing.T, a *app.App, member int, chart files, password, licence string) {
	t.Helper()
	c, ctx := sandbox.Members[member].Client, t.Context()
	secret := "{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: " + base64.StdEncoding.EncodeToString([]byte(password)) + "}}"
	manifests := []string{secret, deployment("1", "of "+password, licence, "USD")}
	record, err := json.Marshal(map[string]any{
		"name": a.Name, "namespace": a.Name, "version": 1, "manifest": strings.Join(manifests, "\n---\n"),
		"chart": map[string]any{
			"metadata":  map[string]string{"name": "db", "version": "1.0.0"},
			"templates": []map[string]any{{"name": "templates/all.yaml", "data": []byte(chart["templates/all.yaml"])}},
		},
	})
	must(t, err)
	s, d := &corev1.Secret{}, &appsv1.Deployment{}
	must(t, yaml.Unmarshal([]byte(manifests[0]), s))
	must(t, yaml.Unmarshal([]byte(manifests[1]), d))
	byHelm := metav1.CreateOptions{FieldManager: "helm"}
	_, err = c.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.Name}}, byHelm)
	must(t, err)
	for _, secret := range []*corev1.Secret{s, {
		ObjectMeta: metav1.ObjectMeta{
			Name:   "sh.helm.release.v1." + a.Name + ".v1",
			Labels: map[string]string{"owner": "helm", "name": a.Name, "status": "deployed", "version": "1"},
		},
		StringData: map[string]string{"release": base64.StdEncoding.EncodeToString(payload.Compress(record))},
	}} {
		_, err = c.CoreV1().Secrets(a.Name).Create(ctx, secret, byHelm)
		must(t, err)
	}
	_, err = c.AppsV1().Deployments(a.Name).Create(ctx, d, byHelm)
	must(t, err)
}

func TestAHelmReleaseIsAdoptedAsItRuns(t *testing.T) {
	t.Parallel()
	content := files{"templates/all.yaml": strings.NewReplacer(
		"{{ sha256sum $password }}", "of {{ b64dec $password }}", "{{ .Values.licence }}", "{{ randAlpha 8 }}",
		"{{ .Values.tag }}", "{{ .Values.tag | default 1 }}", "{{ .Values.currency }}", "USD",
	).Replace(database["templates/all.yaml"])}
	a, chart := newApp(t, "adopted"), writeChart(t, "1.0.0", content)
	installAsHelm(t, a, 1, content, "pushed-password", "abcdefgh")
	installAsHelm(t, a, 2, content, "pulled-password", "ijklmnop")
	a.Pods.AwaitReady(patience, 2)
	const spec = "placement: {selector: {matchLabels: {env: production}}}"

	a.Pods.Mark()
	must(t, lacking(withChart(t, a, failed, "apply", spec, chart).Stderr, "--adopt"))
	withChart(t, a, done, "apply", spec, chart, "--adopt")
	expect(t, "pods of the adoption", started(a), nil)
	withChart(t, a, done, "apply", spec, chart, "--set", "tag=2")
	expect(t, "pods of an upgrade", started(a), []string{"db:2"})
	expect(t, "passwords", []string{passwordIn(t, a, 1), passwordIn(t, a, 2)}, []string{"pushed-password", "pulled-password"})

	await(t, "lookups that are left", 0, func() (n int) {
		var works v1alpha1.WorkList
		must(t, hub.List(t.Context(), &works, client.InNamespace(v1alpha1.MemberNamespace("member-3"))))
		for _, work := range works.Items {
			if work.Spec.Lookup != nil && strings.HasSuffix(work.Spec.Lookup.Work, a.Name) {
				n++
			}
		}
		return n
	})
}
