import proto from 'onnx-proto';

const { onnx } = proto;
const { DataType } = onnx.TensorProto;
const { AttributeType } = onnx.AttributeProto;

const ELEMENT_TYPES = { float32: DataType.FLOAT, int32: DataType.INT32, int8: DataType.INT8, uint8: DataType.UINT8 };

export type ElementType = keyof typeof ELEMENT_TYPES;
type ConstantData = Float32Array | Int32Array | Int8Array | BigInt64Array;

/** A number is an integer attribute; a float must be wrapped. */
export type Attributes = Record<string, number | number[] | string | { float: number }>;

/** A length, or the name of one that is free until the graph runs. */
type Dimensions = readonly (number | string)[];

function dataTypeOf(data: ConstantData): number {
  if (data instanceof Float32Array) return DataType.FLOAT;
  if (data instanceof Int32Array) return DataType.INT32;
  return data instanceof Int8Array ? DataType.INT8 : DataType.INT64;
}

function attribute([name, value]: [string, Attributes[string]]): proto.onnx.IAttributeProto {
  if (typeof value === 'number') return { name, type: AttributeType.INT, i: value };
  if (typeof value === 'string') return { name, type: AttributeType.STRING, s: Buffer.from(value) };
  if (Array.isArray(value)) return { name, type: AttributeType.INTS, ints: value };
  return { name, type: AttributeType.FLOAT, f: value.float };
}

function valueInfo(name: string, type: ElementType, shape: Dimensions): proto.onnx.IValueInfoProto {
  const dim = shape.map((length) => (typeof length === 'number' ? { dimValue: length } : { dimParam: length }));

  return { name, type: { tensorType: { elemType: ELEMENT_TYPES[type], shape: { dim } } } };
}

/** Builds an ONNX model. Values are referred to by the names that the methods return. */
export class Graph {
  private readonly nodes: proto.onnx.INodeProto[] = [];
  private readonly constants: proto.onnx.ITensorProto[] = [];
  private readonly inputs: proto.onnx.IValueInfoProto[] = [];
  private readonly outputs: proto.onnx.IValueInfoProto[] = [];

  input(name: string, type: ElementType, shape: Dimensions): string {
    this.inputs.push(valueInfo(name, type, shape));
    return name;
  }

  constant(data: ConstantData, shape: readonly number[] = [data.length]): string {
    const name = `constant${this.constants.length}`;
    const rawData = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    this.constants.push({ name, dims: [...shape], dataType: dataTypeOf(data), rawData });
    return name;
  }

  /** Shapes, axes and bounds, which ONNX wants as 64-bit integers. */
  integers(values: readonly number[]): string {
    return this.constant(BigInt64Array.from(values, BigInt));
  }

  /** `operator` is a standard name, or `com.microsoft.Name` for one of ONNX Runtime's own. */
  node(operator: string, input: string[], attributes: Attributes = {}): string {
    const dot = operator.lastIndexOf('.');
    const output = `value${this.nodes.length}`;
    this.nodes.push({
      domain: operator.slice(0, Math.max(dot, 0)),
      opType: operator.slice(dot + 1),
      input,
      output: [output],
      attribute: Object.entries(attributes).map(attribute),
    });
    return output;
  }

  toFloat(value: string): string {
    return this.node('Cast', [value], { to: DataType.FLOAT });
  }

  output(name: string, value: string, shape: Dimensions): void {
    this.nodes.push({ opType: 'Identity', input: [value], output: [name] });
    this.outputs.push(valueInfo(name, 'float32', shape));
  }

  /** Leaves out the nodes that no output needs, because ONNX Runtime would run them. */
  encode(): Uint8Array {
    const needed = new Set(this.outputs.map(({ name }) => name));
    for (const { input, output } of this.nodes.toReversed()) {
      if (needed.has(output![0])) for (const name of input!) needed.add(name);
    }
    return onnx.ModelProto.encode({
      irVersion: 8,
      opsetImport: [
        { domain: '', version: 18 },
        { domain: 'com.microsoft', version: 1 },
      ],
      graph: {
        name: 'tandem',
        node: this.nodes.filter(({ output }) => needed.has(output![0])),
        initializer: this.constants.filter(({ name }) => needed.has(name)),
        input: this.inputs,
        output: this.outputs,
      },
    }).finish();
  }
}
