//go:build !slim

package main

import "github.com/spf13/cobra"

// shippingCommands start a project, and package it.
func shippingCommands() []*cobra.Command {
	return []*cobra.Command{newInitCommand(), newCreateCommand(), newBundleCommand(), newCatalogCommand()}
}
