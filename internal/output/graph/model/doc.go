// Package model holds the types of the GraphQL schema.
package model
