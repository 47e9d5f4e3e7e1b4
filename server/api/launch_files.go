package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/placement/launchfile"
	"github.com/huddle-sched/huddle/placement/traffic"
)

func (r *routes) addLaunchFiles() {
	write := operation(http.MethodPost, "/v1/launch-files", "write-launch-file", "Write hosts as a launcher's file and command")
	route(r, forRole(client.Read, withBody[client.LaunchFileRequest](r, write)), r.writeLaunchFile)
	route(r, operation(http.MethodGet, "/v1/launch-formats", "list-launch-formats", "List the launchers' formats"),
		func(context.Context, *struct{}) (list client.LaunchFormatList, _ error) {
			for _, format := range launchfile.Formats() {
				list.Formats = append(list.Formats, client.LaunchFormat{Name: format.Name, Summary: format.Summary, Shape: string(format.Shape)})
			}
			return list, nil
		})
}

func (r *routes) writeLaunchFile(_ context.Context, in *body[client.LaunchFileRequest]) (client.LaunchFile, error) {
	request, _, err := in.decode()
	if err != nil {
		return client.LaunchFile{}, err
	}
	format, err := launchfile.Lookup(request.Format)
	if err != nil {
		return client.LaunchFile{}, client.Invalid("format", err)
	}
	if len(request.Hosts) > traffic.MaxRanks {
		return client.LaunchFile{}, client.Invalid("hosts", fmt.Errorf("a job has at most %d ranks", traffic.MaxRanks))
	}
	file, err := format.Write(launchfile.Job{
		Hosts: launchfile.Locate(request.Hosts, r.State.Cluster().Nodes), CPUsPerRank: request.CPUsPerRank, ByAddress: request.ByAddress})
	if err != nil {
		return client.LaunchFile{}, client.NewProblem(http.StatusUnprocessableEntity, "%v", err)
	}
	return client.LaunchFile{Name: file.Name, Text: file.Text, Command: file.Command}, nil
}
