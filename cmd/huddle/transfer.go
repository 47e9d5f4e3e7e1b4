package main

import "github.com/spf13/cobra"

func transferCommand() *cobra.Command { return &cobra.Command{Use: "transfer", Hidden: true} }
