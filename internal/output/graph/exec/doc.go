// Package exec is the executor that gqlgen generates from the schema.
package exec
