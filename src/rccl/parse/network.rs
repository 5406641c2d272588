//! Adapters, addresses, and whether GPU Direct RDMA can be used.

use bstr::ByteSlice;

use super::{Fact, Message, number_of, text, value_of};
use crate::text::{Cursor, split_around};

pub(super) fn parse(message: &[u8]) -> Message {
    let network = message
        .strip_prefix(b"NET/")
        .map(|rest| Cursor::new(rest).take_while(|byte| byte != b':').trim_ascii());
    if let Some(at) = Cursor::after(message, "GPU Direct RDMA ") {
        return gpu_direct(at, network.unwrap_or(b"IB")).map_or(Message::Nothing, Message::Fact);
    }
    let Some(at) = Cursor::after(message, ": Using") else { return Message::Nothing };
    match network {
        Some(network) => Message::Facts(adapters(at, network)),
        None if message.starts_with(b"Bootstrap") => bootstrap(at),
        None => Message::Nothing,
    }
}

/// `Bootstrap : Using eth0:10.0.0.1<0>`; before NCCL 2.8, a list of `[0]eth0:...`.
fn bootstrap(mut at: Cursor<'_>) -> Message {
    let word = at.word();
    let word = indexed(word).map_or(word, |(_, rest)| rest);
    // With NCCL_OOB_NET_ENABLE it is an adapter and its port: `mlx5_0:1`.
    let is_adapter = at.is_empty()
        && matches!(word, [_, .., b'0'..=b'9', b':', b'1'..=b'4'])
        && word.contains(&b'_');
    interface(word).map_or(
        if is_adapter { Message::Nothing } else { Message::Damaged },
        |(name, address)| {
            Message::Facts(vec![Fact::system("bootstrap_interface", text(name)), address])
        },
    )
}

/// `[0]mlx5_0:1/RoCE [1]mlx5_1:1/RoCE [RO]; OOB eth0:10.0.0.1<0>`, or `[0]eth0:10.0.0.1<0>`.
fn adapters(at: Cursor<'_>, network: &[u8]) -> Vec<Fact> {
    let mut facts = Vec::new();
    for word in at.rest.split(|byte| b" ;".contains(byte)) {
        let adapter = indexed(word);
        let interface = interface(adapter.map_or(word, |(_, rest)| rest));
        if let Some((index, rest)) = adapter {
            let parts = interface.as_ref().map(|(name, _)| (*name, &b""[..]));
            if let Some((name, link)) = parts.or_else(|| split_around(rest, "/")) {
                // Port 1 is the rule, and other lines name the adapter without it.
                let (name, link) = (text(name.strip_suffix(b":1").unwrap_or(name)), text(link));
                facts.push(Fact::Adapter { network: text(network), index, name, link });
            }
        }
        facts.extend(interface.map(|(_, address)| address));
    }
    facts
}

fn indexed(word: &[u8]) -> Option<(u32, &[u8])> {
    let mut at = Cursor::new(word);
    let index = at.expect("[")?.number()?;
    Some((index, at.expect("]")?.rest))
}

/// `eth0:10.0.0.1<0>`.
fn interface(word: &[u8]) -> Option<(&[u8], Fact)> {
    let (name, address) = word.strip_suffix(b">")?.split_once_str(":")?;
    Some((name, Fact::Address(text(address.rsplit_once_str("<")?.0))))
}

/// `Enabled for HCA 0 'mlx5_0'` or `Enabled for GPU 3000 / HCA 0 (distance 4 <= 7), read 1`.
fn gpu_direct(mut at: Cursor<'_>, network: &[u8]) -> Option<Fact> {
    let enabled = at.skip("Enabled") || at.expect("Disabled").map(|_| false)?;
    let rest = at.rest;
    let mut adapter = value_of(rest, "HCA")?;
    if let Some(name) = rest.split_str("'").nth(1) {
        let (network, index, name) = (text(network), adapter.number()?, text(name));
        return Some(Fact::AdapterGdr { network, index, name, enabled });
    }
    // From NCCL 2.21 this is a hexadecimal id, with the system's number in its top byte.
    let index = match adapter.word() {
        word if word.len() <= 2 && word.iter().all(u8::is_ascii_digit) => {
            Cursor::new(word).number()?
        }
        word => Cursor::new(word).hex::<u64>()? as u32,
    };
    let mut distances = value_of(rest, "distance")?;
    let distance = distances.number()?;
    distances.take_while(|byte| b" <>=".contains(&byte));
    Some(Fact::GpuPath {
        gpu: text(value_of(rest, "GPU")?.take_while(|byte| byte.is_ascii_alphanumeric())),
        index,
        enabled,
        distance,
        limit: distances.number()?,
        read: number_of::<u8>(rest, "read").map(|read| read != 0),
    })
}
