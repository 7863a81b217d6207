// Package examples holds programs that are built on the sessgit library.
package examples
