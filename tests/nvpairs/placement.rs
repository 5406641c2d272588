//! Placements, against trying every possibility.

use std::cmp::Reverse;

use super::Dump;

const CLASSES: [(&str, u64); 6] =
    [("SYS", 10), ("NODE", 20), ("PIX", 50), ("NV1", 100), ("NV2", 200), ("PXB", 40)];

type Groups = Vec<Vec<usize>>;

struct RandomBox {
    numa: Vec<usize>,
    classes: Vec<Vec<(&'static str, u64)>>,
}

impl RandomBox {
    /// Few classes make many ties.
    fn new(gpus: usize, random: &mut fastrand::Rng) -> Self {
        let (first, variety) = (random.usize(..6), random.usize(1..=6));
        let mut row =
            |_| (0..gpus).map(|_| CLASSES[(first + random.usize(..variety)) % 6]).collect();
        let classes = (0..gpus).map(&mut row).collect();
        Self { classes, numa: (0..gpus).map(|_| random.usize(..2)).collect() }
    }

    fn dump(&self) -> Dump {
        Dump::generate(&self.numa, |a, b| self.classes[a][b].0)
    }

    fn best(&self, candidates: impl IntoIterator<Item = Groups>) -> Groups {
        let worth = |groups: &Groups| {
            let pairs = groups.iter().flat_map(|group| subsets(group, 2));
            let each =
                pairs.map(|p| (self.classes[p[0]][p[1]].1, self.numa[p[0]] == self.numa[p[1]]));
            each.fold((0, 0), |sum, (score, shares)| (sum.0 + score, sum.1 + u32::from(shares)))
        };
        candidates.into_iter().map(|groups| (Reverse(worth(&groups)), groups)).min().unwrap().1
    }
}

fn subsets(items: &[usize], size: usize) -> Groups {
    let masks = (0..1_u32 << items.len()).filter(|mask| mask.count_ones() as usize == size);
    masks
        .map(|mask| (0..items.len()).filter(|at| mask >> at & 1 == 1).map(|at| items[at]).collect())
        .collect()
}

fn partitions(items: &[usize], size: usize) -> Vec<Groups> {
    if items.len() < size {
        return vec![Vec::new()];
    }
    let mut all =
        if items.len().is_multiple_of(size) { Vec::new() } else { partitions(&items[1..], size) };
    for group in subsets(items, size).into_iter().filter(|group| group[0] == items[0]) {
        let rest: Vec<_> = items.iter().copied().filter(|item| !group.contains(item)).collect();
        all.extend(
            partitions(&rest, size)
                .into_iter()
                .map(|others| [vec![group.clone()], others].concat()),
        );
    }
    all
}

fn ids(list: &str) -> Vec<usize> {
    list.split(',').map(|id| id.parse().unwrap()).collect()
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

#[test]
fn orders_groups_and_best_sets_equal_brute_force() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..120 {
        let host = RandomBox::new(random.usize(2..=11), &mut random);
        let allowed: Vec<_> =
            (0..host.numa.len()).filter(|&gpu| gpu < 2 || random.u8(..6) > 0).collect();
        let list = allowed.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
        let (dump, size) = (host.dump(), random.usize(2..=allowed.len()));

        let order = ids(&dump.print(&format!("--order --gpus {list}")));
        assert_eq!(sorted(order.clone()), allowed);
        let pairs = sorted(order.chunks_exact(2).map(<[_]>::to_vec).collect());
        assert_eq!(pairs, host.best(partitions(&allowed, 2)), "{list}\n{}", dump.0);

        let rows = dump.table(&format!("groups -k {size} --gpus {list}"), "gpus");
        let mut groups = sorted(rows.iter().map(|row| ids(row)).collect());
        assert_eq!(sorted(groups.concat()), allowed);
        groups.retain(|group| group.len() == size);
        assert_eq!(groups, host.best(partitions(&allowed, size)), "{size} of {list}\n{}", dump.0);

        let best = sorted(ids(&dump.print(&format!("--best {size} --gpus {list}"))));
        assert_eq!([best], *host.best(subsets(&allowed, size).into_iter().map(|set| vec![set])));
    }
}

#[test]
fn sixteen_gpus_are_exact() {
    let host = RandomBox::new(16, &mut fastrand::Rng::with_seed(3));
    let ran = host.dump().run("-t groups -k 8");
    assert!(!ran.stderr.contains("not exact"));
    let groups = sorted(ran.ok().lines().map(|row| ids(row.split('\t').nth(1).unwrap())).collect());
    assert_eq!(groups, host.best(partitions(&Vec::from_iter(0..16), 8)));
}

#[test]
fn many_gpus_find_their_islands_and_say_that_it_is_not_exact() {
    let dump = Dump::generate(&[0; 128], |a, b| if a % 16 == b % 16 { "NV4" } else { "SYS" });
    assert_eq!(dump.table("groups -k 8", "fully_linked"), ["yes"; 16]);
    let ran = dump.run("--order");
    ran.fails(0, &["not exact"]);
    assert_eq!(sorted(ids(ran.stdout.trim())), Vec::from_iter(0..128));
    assert_eq!(dump.print("--best 4"), "0,16,32,48");
}

#[test]
fn options_narrow_the_choice() {
    let mesh = Dump::cube_mesh();
    assert_eq!(mesh.print("--order --gpus 0-2,4"), "0,4,1,2");
    assert_eq!(mesh.print("--order -k 4"), "0,3,1,2,4,7,5,6");
    assert_eq!(Dump::case(2).print("--order --linked-only"), "2,4");
    assert_eq!(Dump::case(2).print("--order --gpus 3"), "3");
    assert_eq!(
        Dump::case(2).table("groups", "group gpus fully_linked"),
        ["0|2,4|yes", "1|0,1|no", "-|3|-"]
    );
    mesh.run("-t groups -k 3").fails(0, &["leave 2 GPUs over"]);
}

#[test]
fn an_impossible_request_prints_no_list() {
    let mesh = Dump::cube_mesh();
    mesh.is_refused("--order --gpus 1,8", &["no GPU 8"]);
    mesh.is_refused("--order --gpus=", &["--gpus"]);
    mesh.is_refused("--best 0", &["--best"]);
    mesh.is_refused("--best 3 --gpus 0,1", &["does not fit 2 GPUs"]);
    mesh.is_refused("-t groups -k 9", &["does not fit 8 GPUs"]);
    mesh.is_refused("--export --linked-only --gpus 0,7", &["leaves no GPU"]);
    mesh.is_refused("--export --local-rank 8", &["does not fit 8 GPUs"]);
}
