// Package record is the generated protobuf code of a link's record. Only package link imports it.
package record

//go:generate protoc --go_out=. --go_opt=paths=source_relative --go-vtproto_out=. --go-vtproto_opt=paths=source_relative,features=marshal+unmarshal+size record.proto
