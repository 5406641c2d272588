//! Where the tables of `ort.fbs` keep the fields that we read. Each name is a table and a field.

use super::flatbuffer::Slot;

pub(super) const ROOT_VERSION: Slot = Slot(0);
pub(super) const ROOT_MODEL: Slot = Slot(1);
pub(super) const ROOT_RESOLVER: Slot = Slot(3);
pub(super) const MODEL_IMPORTS: Slot = Slot(1);
pub(super) const MODEL_GRAPH: Slot = Slot(7);
/// Its producer's name and version, its domain, and its two doc strings.
pub(super) const MODEL_TEXTS: [Slot; 5] = [Slot(2), Slot(3), Slot(4), Slot(6), Slot(8)];
pub(super) const IMPORT_DOMAIN: Slot = Slot(0);
pub(super) const IMPORT_OPSET: Slot = Slot(1);

pub(super) const GRAPH_INITIALISERS: Slot = Slot(0);
pub(super) const GRAPH_VALUES: Slot = Slot(1);
pub(super) const GRAPH_NODES: Slot = Slot(2);
pub(super) const GRAPH_SPARSE_INITIALISERS: Slot = Slot(7);
pub(super) const GRAPH_OPTIMISATIONS: Slot = Slot(8);
pub(super) const TENSOR_RAW_DATA: Slot = Slot(4);

pub(super) const VALUE_NAME: Slot = Slot(0);
pub(super) const VALUE_TYPE: Slot = Slot(2);
pub(super) const TYPE_TAG: Slot = Slot(1);
pub(super) const TYPE_VALUE: Slot = Slot(2);
pub(super) const TENSOR_TYPE_ELEMENT: Slot = Slot(0);
pub(super) const SEQUENCE_ELEMENT: Slot = Slot(0);

pub(super) const NODE_NAME: Slot = Slot(0);
pub(super) const NODE_DOMAIN: Slot = Slot(2);
pub(super) const NODE_SINCE: Slot = Slot(3);
pub(super) const NODE_OP: Slot = Slot(5);
pub(super) const NODE_INPUTS: Slot = Slot(8);
pub(super) const NODE_OUTPUTS: Slot = Slot(9);
pub(super) const NODE_ATTRIBUTES: Slot = Slot(10);
pub(super) const ATTRIBUTE_GRAPH: Slot = Slot(7);
pub(super) const ATTRIBUTE_GRAPHS: Slot = Slot(12);

pub(super) const SAVED_OPTIMISERS: Slot = Slot(0);
pub(super) const OPTIMISER_RECORDS: Slot = Slot(1);
pub(super) const RECORD_PRODUCED_OPS: Slot = Slot(3);

pub(super) const RESOLVER_OPS: Slot = Slot(0);
pub(super) const OP_ID: Slot = Slot(0);
pub(super) const OP_CONSTRAINTS: Slot = Slot(1);
pub(super) const CONSTRAINT_NAME: Slot = Slot(0);
pub(super) const CONSTRAINT_ARGUMENTS: Slot = Slot(1);
pub(super) const ARGUMENT_IS_OUTPUT: Slot = Slot(0);
pub(super) const ARGUMENT_INDEX: Slot = Slot(1);
