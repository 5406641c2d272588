//! Sends and receives: `spat`, MPI, and ops that the user names.

use std::str::FromStr;

use super::role::{Form, Layout, Role};
use crate::mlir::syntax::is_name_byte;

/// The most operands of a send or a receive that are looked at.
pub(crate) const MOST_OPERANDS: usize = 8;
pub(crate) const ID_NAMES: [&str; 3] = ["channel", "source", "target"];

/// MPI's tag is the channel, and its rank the other end.
pub(super) const FORMS: &[Form] = &[
    Form {
        names: "spat.channel_send",
        role: Role::Send(Layout::IN_ORDER),
        samples: &[(
            "spat.channel_send %s channel %c1 from %c2 to %c3 : tensor<2xi8>",
            "ids 1,2,3",
        )],
    },
    Form {
        names: "spat.channel_receive",
        role: Role::Receive(Layout::IN_ORDER),
        samples: &[(
            "%r = spat.channel_receive channel %c1 from %c2 to %c3 : tensor<2xi8>",
            "ids 1,2,3",
        )],
    },
    Form {
        names: "mpi.send mpi.isend",
        role: Role::Send(Layout { data: Some(0), ids: [Some(1), None, Some(2)] }),
        samples: &[("mpi.send(%s, %c1, %c3, %comm) : memref<2xi8>, i32, i32", "ids 1,?,3")],
    },
    Form {
        names: "mpi.recv mpi.irecv",
        role: Role::Receive(Layout { data: Some(0), ids: [Some(1), Some(2), None] }),
        samples: &[("mpi.recv(%s, %c1, %c2, %comm) : memref<2xi8>, i32, i32", "ids 1,2,?")],
    },
];

/// The argument of `--send-op` and `--receive-op`: `NAME` or `NAME:ROLE,ROLE`.
#[derive(Clone, Debug)]
pub(crate) struct ChannelOp {
    pub name: String,
    pub layout: Layout,
}

impl FromStr for ChannelOp {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, roles) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        if !name.contains('.') || !name.bytes().all(is_name_byte) {
            return Err("give one op's whole name, such as noc.send".into());
        }
        let mut layout = if roles.is_some() { Layout::default() } else { Layout::IN_ORDER };
        for (position, role) in roles.into_iter().flat_map(|roles| roles.split(',')).enumerate() {
            let slot = match ID_NAMES.iter().position(|id| *id == role) {
                _ if position >= MOST_OPERANDS => {
                    return Err(format!("at most {MOST_OPERANDS} roles"));
                }
                Some(id) => &mut layout.ids[id],
                None if role == "data" => &mut layout.data,
                None if role == "_" => continue,
                None => {
                    return Err(format!(
                        "no role `{role}`; use data, channel, source, target or _"
                    ));
                }
            };
            if slot.replace(position as u8).is_some() {
                return Err(format!("`{role}` is given twice"));
            }
        }
        Ok(Self { name: name.to_owned(), layout })
    }
}
