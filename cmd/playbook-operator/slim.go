//go:build slim

package main

import "github.com/spf13/cobra"

func shippingCommands() []*cobra.Command { return nil }
