// Package kubernetes keeps the topology labels of a cluster's nodes current, over the plain REST API.
package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/export"
)

const (
	nodesPath = "/api/v1/nodes"
	pageSize  = 500
	// metadataOnly spares both sides each node's status, which lists all of its images.
	metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

var errNotFound = errors.New("not found")

// Client calls one API server.
type Client struct {
	server string
	http   *http.Client
	// token is asked for each call, since Kubernetes replaces a pod's token before it expires.
	token func() (string, error)
}

// Change is a node that was given new labels.
type Change struct {
	Node   string            `json:"node"`
	Labels map[string]string `json:"labels"`
}

type object struct {
	Metadata struct {
		Name   string            `json:"name,omitempty"`
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
}

// Relabel gives every node of Kubernetes the labels of its place in the network. It writes
// only to nodes whose labels are wrong, and returns those even after an error.
func (c *Client) Relabel(ctx context.Context, network *cluster.Network) (changes []Change, err error) {
	changes = []Change{}
	present, err := c.nodeLabels(ctx)
	if err != nil || len(present) == 0 {
		return changes, err
	}
	names := slices.SortedFunc(maps.Keys(present), cluster.CompareNames)
	top, err := export.Arrange(network, names)
	if err != nil {
		return changes, err
	}
	wanted := export.Labels(top)
	for _, name := range names {
		if holdsAll(present[name], wanted[name]) {
			continue
		}
		var patch object
		patch.Metadata.Labels = wanted[name]
		// A node that has gone since it was listed needs no labels.
		if err := c.call(ctx, http.MethodPatch, nodesPath+"/"+url.PathEscape(name), patch, &object{}); err == nil {
			changes = append(changes, Change{name, wanted[name]})
		} else if !errors.Is(err, errNotFound) {
			return changes, err
		}
	}
	return changes, nil
}

func holdsAll(present, wanted map[string]string) bool {
	for key, value := range wanted {
		if present[key] != value {
			return false
		}
	}
	return true
}

func (c *Client) nodeLabels(ctx context.Context) (map[string]map[string]string, error) {
	labels := map[string]map[string]string{}
	for cursor := ""; ; {
		var page struct {
			Metadata struct{ Continue string }
			Items    []object
		}
		if err := c.call(ctx, http.MethodGet, fmt.Sprintf("%s?limit=%d&continue=%s", nodesPath, pageSize, url.QueryEscape(cursor)), nil, &page); err != nil {
			return nil, err
		}
		for _, node := range page.Items {
			labels[node.Metadata.Name] = node.Metadata.Labels
		}
		if cursor = page.Metadata.Continue; cursor == "" {
			return labels, nil
		}
	}
}

func (c *Client) call(ctx context.Context, method, path string, patch, answer any) error {
	request, err := c.request(ctx, method, path, patch)
	if err != nil {
		return err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return cmp.Or(err, json.Unmarshal(body, answer))
	}
	var status struct{ Message string }
	_ = json.Unmarshal(body, &status) // Without a message, the status has to do.
	if err = errors.New(cmp.Or(status.Message, response.Status)); response.StatusCode == http.StatusNotFound {
		err = errNotFound
	}
	return fmt.Errorf("%s %s%s: %w", method, request.URL.Host, request.URL.Path, err)
}

func (c *Client) request(ctx context.Context, method, path string, patch any) (*http.Request, error) {
	var body []byte
	token, err := c.token()
	if err == nil && patch != nil {
		body, err = json.Marshal(patch)
	}
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, c.server+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if patch != nil {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	} else {
		request.Header.Set("Accept", metadataOnly)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return request, nil
}
