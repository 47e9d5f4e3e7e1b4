package main

import "github.com/spf13/cobra"

func launchCommand() *cobra.Command { return &cobra.Command{Use: "launch", Hidden: true} }
