//go:build real

package test

import (
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	monitoring "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	strict "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

const chart = "../deploy/helm/foghorn"

// rendered lints the chart, and decodes what it makes into Kubernetes's own types, which must know every field.
func rendered(t *testing.T, values string) map[string]any {
	file := write(t, "values.yaml", values)
	if out, err := exec.Command("helm", "lint", "--strict", chart, "--values", file).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	objects := make(map[string]any)
	for _, document := range strings.Split("\n"+string(must(exec.Command("helm", "template", "ops", chart, "--values", file).Output())), "\n---\n")[1:] {
		kind := regexp.MustCompile(`(?m)^kind: (\w+)`).FindStringSubmatch(document)[1]
		objects[kind] = map[string]any{
			"ConfigMap": &core.ConfigMap{}, "Service": &core.Service{}, "StatefulSet": &apps.StatefulSet{},
			"ServiceMonitor": &monitoring.ServiceMonitor{}, "PrometheusRule": &monitoring.PrometheusRule{},
		}[kind]
		if unknown, err := strict.UnmarshalStrict(must(yaml.YAMLToJSONStrict([]byte(document))), objects[kind]); err != nil || len(unknown) > 0 {
			t.Errorf("%v %v in:\n%s", err, unknown, document)
		}
	}
	if out, err := foghorn(t, "check-config", write(t, "foghorn.yaml", objects["ConfigMap"].(*core.ConfigMap).Data["foghorn.yaml"])).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
	return objects
}

func TestTheHelmChart(t *testing.T) {
	t.Parallel()
	const cluster = "config: {clusters: [{brokers: 'kafka:9092', groups: {big: {max_lag_records: 5000000}}}]"
	if least := rendered(t, cluster+"}\nallowAnonymous: true"); len(least) != 3 {
		t.Errorf("by default it makes %v", slices.Collect(maps.Keys(least)))
	}
	all := rendered(t, cluster+`, access: {tokens: [{name: prometheus, token: "0123456789abcdef0123456789"}]}}
image: {tag: 2, pullSecrets: [{name: registry}]}
existingSecret: foghorn
tls: true
storage: {className: fast}
env: [{name: A, value: b}]
podAnnotations: {a: b}
nodeSelector: {a: b}
tolerations: [{key: a, operator: Exists}]
serviceMonitor: {enabled: true, tokenKey: token, labels: {release: p}, tlsConfig: {serverName: f}}
rules: {enabled: true, findings: false, labels: {release: p}}`)
	monitor, rules := all["ServiceMonitor"].(*monitoring.ServiceMonitor), all["PrometheusRule"].(*monitoring.PrometheusRule).Spec.Groups
	if monitor.Labels["release"] != "p" || all["Service"].(*core.Service).Labels[monitor.Spec.JobLabel] != "foghorn" || len(rules) != 1 || len(rules[0].Rules) < 3 {
		t.Errorf("%+v and %+v", monitor, rules)
	}
	if out, _ := exec.Command("helm", "template", chart, "--values", write(t, "values.yaml", cluster+"}")).CombinedOutput(); !strings.Contains(string(out), "needs a login") {
		t.Errorf("without a login it gives: %s", out)
	}
}
