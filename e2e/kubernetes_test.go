//go:build linux

package e2e

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/huddle-sched/huddle/cluster/export"
	"github.com/huddle-sched/huddle/internal/lab"
)

const (
	// asPod gives a command the files that a pod has of its service account, in a /run of its own.
	asPod = `mount -n -t tmpfs tmpfs /run && mkdir -p "$0" && cp ca.crt token "$0" &&
KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=6443 exec "$@"`
	kubeconfig = `current-context: lab
contexts: [{name: other}, {name: lab, context: {cluster: lab, user: admin}}]
clusters: [{name: lab, cluster: {server: "%s", certificate-authority: ca.crt}}]
users: [{name: admin, user: {client-certificate-data: %s, client-key-data: %s}}]
`
	bareNode = "{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {own: kept}}}"
)

// deployManifests creates what deploy/kubernetes holds.
func deployManifests(t *testing.T, k *kubernetes) {
	t.Helper()
	read := func(name string) []byte {
		text, err := os.ReadFile(filepath.Join("..", "deploy", "kubernetes", name))
		must(t, err)
		return text
	}
	var kustomization struct{ Resources []string }
	must(t, yaml.Unmarshal(read("kustomization.yaml"), &kustomization))
	for _, name := range kustomization.Resources {
		k.create(t, string(read(name)))
	}
}

// containerCommands stands in for a kubelet. It returns the command of each container of a
// workload, with the values that it refers to filled in and its files in the host's own folder.
func containerCommands(t *testing.T, k *kubernetes, workload, folder string, values map[string]string) (commands [][]string) {
	t.Helper()
	type variable struct {
		Name, Value string
		ValueFrom   struct {
			FieldRef, SecretKeyRef struct{ FieldPath, Name string }
		}
	}
	type container struct {
		Args []string
		Env  []variable
	}
	var stored struct {
		Spec struct {
			Template struct {
				Spec struct{ Containers []container }
			}
		}
	}
	must(t, k.call(http.MethodGet, "/apis/apps/v1/namespaces/huddle/"+workload, nil, &stored))
	for _, c := range stored.Spec.Template.Spec.Containers {
		words := []string{"env", "-u", "KUBECONFIG"}
		for _, v := range c.Env {
			words = append(words, v.Name+"="+v.Value+values[v.ValueFrom.FieldRef.FieldPath+v.ValueFrom.SecretKeyRef.Name])
		}
		words = slices.Concat(words, []string{"./huddle"}, c.Args)
		for i := range words {
			words[i] = strings.Replace(words[i], "/var/lib", folder, 1)
		}
		commands = append(commands, words)
	}
	return commands
}

// awaitRackLabels waits until the nodes' labels group them so.
func awaitRackLabels(t *testing.T, k *kubernetes, labeller *lab.Process, want [][]string) {
	t.Helper()
	must(t, lab.Await(patience, func() error {
		var nodes struct {
			Items []struct {
				Metadata struct {
					Name   string
					Labels map[string]string
				}
			}
		}
		must(t, k.call(http.MethodGet, "/api/v1/nodes", nil, &nodes))
		racks := map[string][]string{}
		for _, node := range nodes.Items {
			labels := node.Metadata.Labels
			if labels["own"] != "kept" || labels[export.LabelKey(3)] == "" {
				return fmt.Errorf("%s has the labels %v\n%s", node.Metadata.Name, labels, labeller.Log())
			}
			racks[labels[export.LabelKey(1)]] = append(racks[labels[export.LabelKey(1)]], node.Metadata.Name)
		}
		if !slices.EqualFunc(slices.SortedFunc(maps.Values(racks), slices.Compare), want, slices.Equal) {
			return fmt.Errorf("the labels say %v, not %v\n%s", racks, want, labeller.Log())
		}
		return nil
	}))
}

func TestTheManifestsKeepKubernetesNodesLabelled(t *testing.T) {
	l := up(t, twoRacks(3), kubernetesProgram("etcd"), kubernetesProgram("kube-apiserver"))
	k := startKubernetes(t, l)
	deployManifests(t, k)
	for _, host := range l.Hosts {
		k.create(t, fmt.Sprintf(bareNode, host))
	}
	var issued struct{ Status struct{ Token string } }
	must(t, k.call(http.MethodPost, "/api/v1/namespaces/huddle/serviceaccounts/huddle-labeller/token", struct{}{}, &issued))
	must(t, l.Write("token", []byte(issued.Status.Token)))
	names, err := os.ReadFile(l.Path("hosts"))
	must(t, err)
	must(t, l.Write("hosts", fmt.Appendln(names, l.Address(lab.Head), "huddle.huddle.svc")))

	// With no database's URL, the server starts its own.
	pod := containerCommands(t, k, "deployments/huddle-server", l.Path("pod"), nil)
	_, err = l.Start(lab.Head, pod[0]...)
	must(t, err)
	labeller, err := l.Start(lab.Head, slices.Concat([]string{"sh", "-c", asPod, "/var/run/secrets/kubernetes.io/serviceaccount"}, pod[1], []string{"--every=200ms"})...)
	must(t, err)
	var join []byte
	must(t, lab.Await(patience, func() (err error) {
		join, err = os.ReadFile(l.Path("pod", "huddle", "server", "join.token"))
		return err
	}))
	for _, host := range l.Hosts {
		values := map[string]string{"spec.nodeName": host, "status.hostIP": l.Address(host), "huddle-join": string(join)}
		_, err := l.Start(host, containerCommands(t, k, "daemonsets/huddle-probe", l.Path(host), values)[0]...)
		must(t, err)
	}
	awaitRackLabels(t, k, labeller, l.Racks())
	k.create(t, fmt.Sprintf(bareNode, "without-probe"))
	awaitRackLabels(t, k, labeller, append(l.Racks(), []string{"without-probe"}))

	encode := base64.StdEncoding.EncodeToString
	must(t, l.Write("kubeconfig", fmt.Appendf(nil, kubeconfig, kubernetesURL, encode(k.certificate), encode(k.key))))
	again, err := l.Run(lab.Head, "env", "XDG_DATA_HOME="+l.Path("pod"), "./huddle", "network", "label-nodes", "--kubeconfig", "kubeconfig", "-o", "json")
	if err != nil || again != "{\"changed\":[]}\n" {
		t.Errorf("with all labels right, another round gives %s, %v", again, err)
	}
}
