package preview

import (
	"context"
	"fmt"
	"io"
	"time"

	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/status"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Install creates the CRDs that a real cluster lacks, and names them in notes. They stay,
// and one that is there is left as it is: deleting or changing it would reach others' resources.
func Install(ctx context.Context, config *rest.Config, definitions []model.Manifest, notes io.Writer) error {
	client, err := kube.Connect(config, kube.Options{})
	if err != nil {
		return err
	}
	defer client.Close()
	session := client.Session(kube.SessionOptions{})
	defer session.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	kind, err := session.Resolve(ctx, "apiextensions.k8s.io/v1", "CustomResourceDefinition")
	if err != nil {
		return fmt.Errorf("cannot reach the cluster: %w", err)
	}
	for _, definition := range definitions {
		ref := plugin.Ref{Kind: kind, Name: definition.Object.String("metadata", "name")}
		if _, err := session.Get(ctx, ref); !plugin.IsNotFound(err) {
			continue // whoever may not read it finds out by using it
		}
		_, err := session.Create(ctx, ref, definition.Object, plugin.WriteOptions{})
		if err == nil {
			err = session.Wait(ctx, plugin.Query{Ref: ref}, 0, func(found []*value.Map) bool {
				return len(found) > 0 && status.Condition(found[0].Map("status"), "Established").String("status") == "True"
			})
		}
		if err != nil {
			return fmt.Errorf("%s: installing the CRD: %w", definition.Place, err)
		}
		_, _ = fmt.Fprintf(notes, "Installed the CRD %s.\n", ref.Name) // a broken pipe must not stop the tests
	}
	return nil
}
