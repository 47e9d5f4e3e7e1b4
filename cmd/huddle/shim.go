package main

import "github.com/spf13/cobra"

func shimCommand() *cobra.Command { return &cobra.Command{Use: "shim", Hidden: true} }
